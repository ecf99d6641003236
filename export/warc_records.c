#include "export/warc_records.h"

#include "base/headers.h"
#include "export/index_keys.h"
#include "export/large.h"

typedef struct {
    char text[48];
} record_id;

static record_id new_id(void)
{
    uint64_t a = random_number(), b = random_number();
    record_id id;
    snprintf(id.text, sizeof id.text, "<urn:uuid:%08x-%04x-4%03x-%04x-%012llx>", (unsigned)(a >> 32),
             (unsigned)(a >> 16 & 0xffff), (unsigned)(a & 0xfff), (unsigned)(0x8000 | b >> 50),
             (unsigned long long)(b & 0xffffffffffff));
    return id;
}

static void add_digest(buf *out, const char *name, const sha256 *digest)
{
    buf_printf(out, "%s: sha256:", name);
    buf_add_hex(out, sha256_span(digest));
    buf_add_text(out, "\r\n");
}

/* Takes the header lines so far, and leaves *head empty. */
static void finish_record(const export_context *x, coder *c, buf *head, span block, buf *out)
{
    sha256 digest = sha256_of(block);
    add_digest(head, "WARC-Block-Digest", &digest);
    buf_printf(head, "Content-Length: %zu\r\n\r\n", block.len);
    buf_add(head, block);
    buf_add_text(head, "\r\n\r\n");
    if (x->packing == PACKING_GZIP)
        coder_gzip(c, buf_span(head), out);
    else
        buf_add(out, buf_span(head));
    head->len = 0;
}

static void begin_record(buf *head, const char *type, const record_id *id, usec time)
{
    buf_printf(head, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: %s\r\nWARC-Date: %s\r\n", type, id->text,
               format_rfc3339(time).text);
}

void warc_add_info(const export_context *x, span file_name, buf *out)
{
    buf head = {0};
    record_id id = new_id();
    coder *c = coder_new();
    begin_record(&head, "warcinfo", &id, clock_wall());
    if (file_name.len && !span_has(file_name, '\n') && !span_has(file_name, '\r'))
        buf_printf(&head, "WARC-Filename: %.*s\r\n", SPAN_ARG(file_name));
    buf_add_text(&head, "Content-Type: application/warc-fields\r\n");
    finish_record(x, c, &head,
                  SPAN("software: tiptoe/" TIPTOE_VERSION "\r\nformat: WARC File Format 1.1\r\n"), out);
    coder_free(c);
    buf_free(&head);
}

/* The headers must describe the payload as it is written here: unchunked, and in the coding of the
 * stored copy, which a duplicate may not have come in. What no longer holds is kept under another name. */
static void add_response_head(const fetch_record *r, span codings, size_t length, buf *out)
{
    span rest = r->response, status_line = span_trim(span_cut(&rest, '\n'));
    if (span_begins(status_line, "HTTP/1.") && !span_has(status_line, '\r'))
        buf_printf(out, "%.*s\r\n", SPAN_ARG(status_line));
    else
        buf_printf(out, "HTTP/1.1 %d %s\r\n", r->status, status_is_success(r->status) ? "OK" : "");
    char length_text[24];
    snprintf(length_text, sizeof length_text, "%zu", length);
    bool has_length = false, has_coding = !codings.len;
    for (span name, value; headers_next(&rest, &name, &value);) {
        bool is_length = span_is(name, "content-length"), is_coding = span_is(name, "content-encoding");
        bool holds = is_length   ? !has_length && span_is(value, length_text)
                     : is_coding ? !has_coding && span_equal(value, codings)
                                 : !span_is(name, "transfer-encoding");
        has_length |= is_length && holds;
        has_coding |= is_coding && holds;
        name = span_first(name, span_index(name, '\r'));
        value = span_first(value, span_index(value, '\r'));
        buf_printf(out, "%s%.*s: %.*s\r\n", holds ? "" : "X-Archive-Orig-", SPAN_ARG(name), SPAN_ARG(value));
    }
    if (!has_coding)
        buf_printf(out, "Content-Encoding: %.*s\r\n", SPAN_ARG(codings));
    if (!has_length)
        buf_printf(out, "Content-Length: %s\r\n", length_text);
    buf_add_text(out, "\r\n");
}

static void add_request(const export_context *x, coder *c, row *r, const record_id *response_id, buf *head,
                        buf *block)
{
    const fetch_record *record = &r->entry.record;
    const url *u = &r->document.url;
    record_id id = new_id();
    block->len = 0;
    buf_printf(block, "%s %.*s HTTP/1.1\r\nHost: %.*s\r\n%.*s", is_post(u) ? "POST" : "GET",
               SPAN_ARG(url_request_target(u)), SPAN_ARG(span_between(u->host.ptr, span_end(u->origin))),
               SPAN_ARG(record->request));
    if (is_post(u))
        buf_printf(block, "Content-Length: %zu\r\n", record->upload.len);
    buf_add_text(block, "\r\n");
    buf_add(block, record->upload);
    begin_record(head, "request", &id, record->fetched_at);
    buf_printf(head,
               "WARC-Target-URI: %.*s\r\nWARC-Concurrent-To: %s\r\nContent-Type: application/http; "
               "msgtype=request\r\n",
               SPAN_ARG(url_without_route(u)), response_id->text);
    finish_record(x, c, head, buf_span(block), &r->output);
}

/* The record's header lines and its block so far go in r->body, for warc_write to go on from. */
static void begin_large_record(row *r, buf *head, span http_head)
{
    buf_printf(head, "Content-Length: %llu\r\n\r\n",
               (unsigned long long)http_head.len + r->entry.record.size);
    buf_add(head, http_head);
    buf_swap(&r->body, head);
    head->len = 0;
}

void warc_render(const export_context *x, coder *c, row *r)
{
    const entry *e = &r->entry;
    const fetch_record *record = &e->record;
    if (record->has_body ? !fetch_keeps_body(record) : !record->location.len || !record->response.len)
        return;
    /* Replay tools read gzip and brotli. Anything else is written decoded. */
    bool is_coded = e->as_served && span_among(e->codings, "gzip br") && e->stored.len;
    span payload = is_coded ? e->stored : buf_span(&r->body);
    sha256 digest = is_coded || !record->has_body ? sha256_of(payload) : record->sha256;
    bool is_revisit = e->original.len && !record->rendered.size && !e->original_is_absent;

    buf head = {0}, block = {0};
    record_id id = new_id();
    add_response_head(record, is_coded ? e->codings : SPAN(""), r->large ? record->size : payload.len,
                      &block);
    buf_add(&block, is_revisit ? SPAN("") : payload);
    begin_record(&head, is_revisit ? "revisit" : "response", &id, record->fetched_at);
    buf_printf(&head,
               "WARC-Target-URI: %.*s\r\nWARC-IP-Address: %.*s\r\nWARC-Protocol: %.*s\r\n"
               "Content-Type: application/http; msgtype=response\r\n",
               SPAN_ARG(url_without_route(&r->document.url)), SPAN_ARG(record->address),
               SPAN_ARG(record->protocol));
    if (record->marks & MARK_UNVERIFIED)
        buf_add_text(&head, "WARC-Tiptoe-Certificate: not trusted\r\n");
    if (is_revisit)
        buf_printf(&head,
                   "WARC-Profile: http://netpreserve.org/warc/1.1/revisits/identical-payload-digest\r\n"
                   "WARC-Refers-To-Target-URI: %.*s\r\nWARC-Refers-To-Date: %s\r\n",
                   SPAN_ARG(e->original), format_rfc3339(e->original_at).text);
    add_digest(&head, "WARC-Payload-Digest", &digest);
    if (r->large && !is_revisit)
        begin_large_record(r, &head, buf_span(&block));
    else
        finish_record(x, c, &head, buf_span(&block), &r->output);

    wire_put(&r->note, r->output.len);
    wire_put(&r->note, is_revisit);
    buf_add(&r->note, sha256_span(&digest));
    add_request(x, c, r, &id, &head, &block);
    buf_free(&head);
    buf_free(&block);
}

static void add_index_line(const row *r, span file_name, uint64_t offset, uint64_t streamed, buf *out)
{
    const fetch_record *record = &r->entry.record;
    wire note = {buf_span(&r->note), false};
    uint64_t length = streamed + wire_get(&note);
    bool is_revisit = wire_get(&note);
    buf text = {0};
    buf_add_text(&text, "sha256:");
    buf_add_hex(&text, note.rest);
    json_t *fields =
        json_pack("{so so so ss so so so}", "url", json_text(url_without_route(&r->document.url)), "mime",
                  json_text(is_revisit ? SPAN("warc/revisit") : record->media_type), "status",
                  json_sprintf("%d", record->status), "digest", buf_text(&text), "length",
                  json_sprintf("%llu", (unsigned long long)length), "offset",
                  json_sprintf("%llu", (unsigned long long)offset), "filename", json_text(file_name));
    text.len = 0;
    if (is_post(&r->document.url)) {
        index_add_post_query(record, &text);
        json_put_text(fields, "method", "POST");
        json_put(fields, "requestBody", json_text(buf_span(&text)));
    }
    index_add_key(&r->document.url, buf_span(&text), out);
    buf_printf(out, " %s ", format_utc(record->fetched_at, "%Y%m%d%H%M%S").text);
    json_write(fields, out);
    buf_add_char(out, '\n');
    json_decref(fields);
    buf_free(&text);
}

static bool write_large_record(const export_context *x, const row *r, output *out, error *err)
{
    byte_sink file = {output_take, &(output_sink){out, err}};
    bool compresses = r->entry.large_length < r->entry.record.size - r->entry.record.size / 10;
    coding_stream *member =
        x->packing == PACKING_GZIP ? gzip_stream(compresses, file) : decoding_stream(SPAN(""), file);
    bool ok = stream_add(member, buf_span(&r->body)) &&
              large_body_pass(r, (byte_sink){stream_add, member}, err) &&
              stream_add(member, SPAN("\r\n\r\n"));
    return stream_end(member) && ok;
}

bool warc_write(const export_context *x, const row *r, output *out, span file_name, sorter *index, error *err)
{
    uint64_t offset = out->size;
    if (r->large && r->body.len && !write_large_record(x, r, out, err))
        return false;
    if (index) {
        buf line = {0};
        add_index_line(r, file_name, offset, out->size - offset, &line);
        sorter_add(index, buf_span(&line));
        buf_free(&line);
    }
    return output_write(out, buf_span(&r->output), err);
}
