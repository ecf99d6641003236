#include "storage/fetches.h"

#define CHECK_BYTES 4

const char *change_name(change c)
{
    static const char *const names[] = {"", "new", "changed", "markup", "gone"};
    return names[c];
}

static uint64_t check_of(span bytes)
{
    return hash_of(bytes, 0) & UINT32_MAX;
}

void fetch_record_encode(const fetch_record *r, buf *out)
{
    size_t start = out->len;
    wire_put_span(out, r->url);
    wire_put(out, r->visit);
    wire_put(out, r->previous);
    discovery_encode(&r->discovery, out);
    wire_put(out, (uint64_t)r->fetched_at);
    wire_put(out, (uint64_t)r->took);
    wire_put_span(out, span_of(failure_name(r->failure)));
    wire_put_span(out, r->detail);
    wire_put(out, (uint64_t)r->status);
    const span texts[] = {r->address, r->protocol, r->request, r->response, r->media_type, r->location};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_put_span(out, texts[i]);
    wire_put_span(out, r->has_body ? sha256_span(&r->sha256) : SPAN(""));
    wire_put(out, r->size);
    wire_put(out, r->duplicate_of);
    wire_put(out, r->change);
    wire_put(out, r->marks);
    wire_put(out, r->text_hash);
    if (r->render_notes.len || r->rendered.size || r->upload.len) {
        wire_put_span(out, r->render_notes);
        wire_put_span(out, r->upload);
        wire_put(out, r->rendered.size);
        buf_add(out, sha256_span(&r->rendered.sha256));
    }
    wire_put_fixed(out, check_of(span_after(buf_span(out), start)), CHECK_BYTES);
}

bool fetch_record_decode(span bytes, fetch_record *out)
{
    *out = (fetch_record){0};
    wire in = {span_first(bytes, bytes.len - MIN(bytes.len, CHECK_BYTES)), false};
    if (wire_fixed_at(bytes, in.rest.len, CHECK_BYTES) != check_of(in.rest))
        return false;
    out->url = wire_get_span(&in);
    out->visit = (uint32_t)wire_get(&in);
    out->previous = wire_get(&in);
    out->discovery = discovery_decode(&in);
    out->fetched_at = wire_get_int(&in);
    out->took = wire_get_int(&in);
    out->failure = failure_by_name(wire_get_span(&in));
    out->detail = wire_get_span(&in);
    out->status = (int)(wire_get(&in) % 1000);
    span *texts[] = {&out->address,  &out->protocol,   &out->request,
                     &out->response, &out->media_type, &out->location};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = wire_get_span(&in);
    span digest = wire_get_span(&in);
    out->has_body = digest.len == SHA256_SIZE;
    if (out->has_body)
        memcpy(out->sha256.bytes, digest.ptr, SHA256_SIZE);
    out->size = wire_get(&in);
    out->duplicate_of = wire_get(&in);
    out->change = (change)(wire_get(&in) % (CHANGE_GONE + 1));
    out->marks = (unsigned)wire_get(&in);
    out->text_hash = wire_get(&in);
    if (wire_more(&in)) {
        out->render_notes = wire_get_span(&in);
        out->upload = wire_get_span(&in);
        out->rendered.size = wire_get(&in);
        digest = wire_get_raw(&in, SHA256_SIZE);
        memcpy(out->rendered.sha256.bytes, digest.len ? digest.ptr : "", digest.len);
    }
    return !in.bad;
}

bool fetch_record_get(txn *t, uint64_t number, fetch_record *out)
{
    span bytes;
    *out = (fetch_record){0};
    return number && txn_get_numbered(t, TABLE_LOG, number, &bytes) && fetch_record_decode(bytes, out);
}

bool fetch_has_same_content(const fetch_record *a, const fetch_record *b)
{
    body_ref ours = fetch_content(a), theirs = fetch_content(b);
    return a->has_body == b->has_body && sha256_equal(&ours.sha256, &theirs.sha256);
}

size_t fetch_kept_bodies(const fetch_record *r, body_ref out[2])
{
    out[0] = fetch_served(r);
    out[1] = r->rendered;
    return fetch_keeps_body(r) ? 1 + (r->rendered.size > 0) : 0;
}

uint64_t fetch_last_success(txn *t, uint64_t number, fetch_record *out)
{
    for (; fetch_record_get(t, number, out); number = out->previous)
        if (!out->failure)
            return number;
    return 0;
}

span discovery_source(txn *t, const discovery *l)
{
    fetch_record source;
    return fetch_record_get(t, l->via, &source) ? source.url : l->via_url;
}

span discovery_seed(txn *t, const discovery *l)
{
    span start = l->via_url;
    fetch_record step = {.discovery = *l};
    for (int hops = 0; hops <= MOST_REDIRECTS && !(step.discovery.flags & FOUND_AS_SEED) &&
                       fetch_record_get(t, step.discovery.via, &step);
         hops++)
        start = step.discovery.via_url.len && !(step.discovery.flags & FOUND_AS_SEED) ? step.discovery.via_url
                                                                                      : step.url;
    return start;
}
