#include "crawler/bodies.h"

#include "base/coding_stream.h"
#include "base/headers.h"
#include "base/spool.h"
#include "parser/document.h"

#define SAMPLE_BYTES (256 * KIB)

/* A 206 that we have not asked for must have every byte: "bytes 0-946/947". Some servers call a part 200. */
static bool lacks_bytes(const fetch_reply *reply)
{
    span range =
        span_trim(span_after(headers_get(buf_span(&reply->headers), "content-range"), strlen("bytes ")));
    uint64_t first, last, total;
    bool is_read = span_to_number(span_cut(&range, '-'), &first) &&
                   span_to_number(span_cut(&range, '/'), &last) && span_to_number(range, &total);
    if (reply->status == 206)
        return !is_read || first || last + 1 != total || total != reply_body(reply).len;
    return reply->status == 200 && is_read && (first || last + 1 < total) &&
           reply_body(reply).len == last + 1 - first;
}

/* Some servers compress a body and keep its old length, so that it seems to be cut short. */
static bool has_declared_length(const fetch_reply *reply, span body)
{
    uint64_t declared;
    return span_to_number(headers_get(buf_span(&reply->headers), "content-length"), &declared) &&
           declared == body.len;
}

/* A page with no markup is more likely some proxy's complaint. */
static bool is_plain_after_all(const fetch_reply *reply)
{
    span raw = reply_body(reply), type = declared_media_type(buf_span(&reply->headers));
    return looks_uncompressed(raw) &&
           (span_has(raw, '<') || !(span_ends(type, "html") || span_ends(type, "xml")));
}

static decode_result decode_into_file(body_decoder *d, span raw, size_t limit)
{
    spool file = {d->folder, limit};
    coding_stream *stream = decoding_stream(buf_span(&d->codings), (byte_sink){spool_add, &file});
    stream_add(stream, raw);
    bool is_whole = stream_end(stream);
    d->file = spool_end(&file);
    d->lacks_room = file.has_failed;
    return file.is_over_limit ? DECODE_TOO_LARGE : is_whole ? DECODED : DECODE_BROKEN;
}

failure body_decode(body_decoder *d, const fetch_reply *reply, size_t limit, span *body)
{
    failure f = reply->failure ? reply->failure : lacks_bytes(reply) ? FAILURE_PARTIAL : FAILURE_NONE;
    span raw = *body = reply_body(reply);
    if (!coding_applies(buf_span(&d->codings)) || (f && f != FAILURE_BROKEN && f != FAILURE_TIMEOUT))
        return f;
    decode_result result = d->folder ? decode_into_file(d, raw, limit)
                                     : coder_decode(d->coder, buf_span(&d->codings), raw, limit, &d->room);
    span decoded = d->folder ? d->file : buf_span(&d->room);
    if (d->lacks_room)
        return FAILURE_RESOURCES;
    /* Brotli and deflate have no signature, and a few letters are an empty stream of theirs. */
    if ((result == DECODE_BROKEN || (result == DECODED && !decoded.len)) && !f && is_plain_after_all(reply)) {
        d->codings.len = 0;
        return FAILURE_NONE;
    }
    *body = decoded;
    if (f)
        return result == DECODED && raw.len && has_declared_length(reply, *body) ? FAILURE_NONE : f;
    return result == DECODED ? FAILURE_NONE : result == DECODE_TOO_LARGE ? FAILURE_TOO_LARGE : FAILURE_CODING;
}

static bool is_worth_compressing(coder *c, span body)
{
    buf packed = {0};
    span sample = span_first(span_after(body, body.len / 2), SAMPLE_BYTES);
    coder_zstd(c, sample, &packed);
    bool is = packed.len < sample.len - sample.len / 10;
    buf_free(&packed);
    return is;
}

static span compress_into_file(const body_decoder *d, span body)
{
    spool file = {d->folder, SIZE_MAX};
    coding_stream *stream = zstd_stream((byte_sink){spool_add, &file});
    stream_add(stream, body);
    stream_end(stream);
    return spool_end(&file);
}

static void keep_as_it_came(job *j, fetch_reply *reply, bool is_large)
{
    if (is_large) {
        j->large_body = reply->file;
        reply->file = SPAN("");
    } else if (reply->file.len) {
        buf_add(&j->body, reply->file);
    } else {
        buf_swap(&j->body, &reply->body);
    }
}

/* A body that the server compressed is kept as it came, which costs nothing. */
void body_pack(body_decoder *d, job *j, fetch_reply *reply, span body)
{
    bool is_coded = coding_applies(buf_span(&d->codings));
    bool is_large = d->folder && !j->page.reason; /* The browser wants it in memory. */
    d->packed.len = 0;
    j->as_served = is_coded && d->codings.len < sizeof j->codings;
    if (!j->as_served && is_large && (is_coded || is_worth_compressing(d->coder, body)))
        j->large_body = compress_into_file(d, body);
    else if (!j->as_served && !is_large)
        coder_zstd(d->coder, body, &d->packed);
    bool is_packed = j->large_body.len || (d->packed.len && (is_coded || d->packed.len < body.len));
    span_store(is_packed      ? SPAN("zstd")
               : j->as_served ? buf_span(&d->codings)
                              : SPAN(""),
               j->codings, sizeof j->codings);
    if (is_packed)
        buf_add(&j->body, buf_span(&d->packed));
    else if (is_coded && !j->as_served)
        j->record.failure = FAILURE_RESOURCES;
    else
        keep_as_it_came(j, reply, is_large && reply->file.len);
    j->turn.is_bulky = j->large_body.len;
}

void body_decoder_add_coding(body_decoder *d, const char *innermost)
{
    buf all = {0};
    buf_add_text(&all, innermost);
    if (coding_applies(buf_span(&d->codings)))
        buf_printf(&all, ", %s", buf_text(&d->codings));
    buf_swap(&d->codings, &all);
    buf_free(&all);
    body_decoder_reset(d);
}

void body_decoder_reset(body_decoder *d)
{
    buf_reset(&d->room);
    buf_reset(&d->packed);
    spool_release(&d->file);
}

void body_decoder_free(body_decoder *d)
{
    coder_free(d->coder);
    buf_free(&d->codings);
    buf_free(&d->room);
    buf_free(&d->packed);
}
