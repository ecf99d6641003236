#include "storage/urls.h"

#define POSITION_BYTES 6
#define SECONDS_BYTES 5
#define MOST_SECONDS (INT64_C(1) << 8 * SECONDS_BYTES)

void discovery_encode(const discovery *l, buf *out)
{
    wire_put(out, l->flags);
    wire_put(out, l->depth);
    wire_put(out, l->hops);
    wire_put(out, l->via);
    wire_put_span(out, l->via_url);
}

discovery discovery_decode(wire *in)
{
    discovery l;
    l.flags = (unsigned)wire_get(in);
    l.depth = (uint32_t)wire_get(in);
    l.hops = (uint32_t)wire_get(in);
    l.via = wire_get(in);
    l.via_url = wire_get_span(in);
    return l;
}

/* Writes and frees. The value is a copy, so what it was made from may lie in the table itself. */
static void put(txn *t, table which, span key, buf *value)
{
    txn_put(t, which, key, buf_span(value));
    buf_free(value);
}

static bool decoded(txn *t, bool ok)
{
    if (!ok)
        txn_mark_damaged(t);
    return ok;
}

const char *url_state_name(url_state state)
{
    static const char *const names[] = {"unknown", "queued", "fetched", "failed", "skipped", "elsewhere"};
    return names[state];
}

bool url_record_decode(span bytes, url_record *out)
{
    wire in = {bytes, false};
    uint64_t kind = wire_get(&in);
    *out = (url_record){.state = (url_state)(kind & 7), .holds = (holding)(kind >> 3 & 3)};
    out->scripts = (scripting)(kind >> 5 & 3);
    out->renders_stored = kind >> 7 & 1;
    out->flags = (unsigned)wire_get(&in);
    out->depth = (uint32_t)wire_get(&in);
    out->visit = (uint32_t)wire_get(&in);
    out->origin = (uint32_t)wire_get(&in);
    out->position = wire_get(&in);
    out->latest = wire_get(&in);
    out->current = wire_get(&in);
    if (wire_more(&in)) {
        out->checked_at = wire_get_int(&in) % MOST_SECONDS;
        out->revisit_at = wire_get_int(&in) % MOST_SECONDS;
        out->steadiness = wire_get_int(&in) % MOST_SECONDS;
        out->revisit_attempts = (uint32_t)wire_get(&in);
    }
    return !in.bad && out->state != URL_UNKNOWN && out->state <= URL_ELSEWHERE;
}

bool url_record_get(txn *t, const url_key *key, url_record *out)
{
    span bytes;
    if (txn_get(t, TABLE_URLS, url_key_span(key), &bytes) && decoded(t, url_record_decode(bytes, out)))
        return true;
    *out = (url_record){0};
    return false;
}

void url_record_put(txn *t, const url_key *key, const url_record *r)
{
    buf out = {0};
    wire_put(&out, r->state | r->holds << 3 | r->scripts << 5 | (unsigned)r->renders_stored << 7);
    wire_put(&out, r->flags);
    wire_put(&out, r->depth);
    wire_put(&out, r->visit);
    wire_put(&out, r->origin);
    wire_put(&out, r->position);
    wire_put(&out, r->latest);
    wire_put(&out, r->current);
    if (r->checked_at || r->revisit_at) {
        wire_put(&out, (uint64_t)r->checked_at);
        wire_put(&out, (uint64_t)r->revisit_at);
        wire_put(&out, (uint64_t)r->steadiness);
        wire_put(&out, r->revisit_attempts);
    }
    put(t, TABLE_URLS, url_key_span(key), &out);
}

queue_key queue_key_make(host_id host, uint32_t origin, uint64_t position)
{
    queue_key key;
    wire_set_fixed(key.bytes, host, sizeof host);
    wire_set_fixed(key.bytes + sizeof host, origin, QUEUE_ORIGIN_PREFIX - sizeof host);
    wire_set_fixed(key.bytes + QUEUE_ORIGIN_PREFIX, position, POSITION_BYTES);
    return key;
}

void queue_key_split(span key, host_id *host, uint32_t *origin, uint64_t *position)
{
    *host = wire_fixed_at(key, 0, sizeof *host);
    *origin = (uint32_t)wire_fixed_at(key, sizeof *host, QUEUE_ORIGIN_PREFIX - sizeof *host);
    *position = queue_key_position(key);
}

uint64_t queue_key_position(span key)
{
    return wire_fixed_at(key, QUEUE_ORIGIN_PREFIX, POSITION_BYTES);
}

bool queue_entry_decode(span bytes, queue_entry *out)
{
    wire in = {bytes, false};
    out->discovery = discovery_decode(&in);
    out->attempts = (uint32_t)wire_get(&in);
    out->not_before = wire_get_int(&in);
    out->target = wire_get_span(&in);
    return !in.bad && span_starts(out->target, SPAN("/"));
}

bool queue_entry_get(txn *t, queue_key key, queue_entry *out)
{
    span bytes;
    return txn_get(t, TABLE_QUEUE, queue_key_span(&key), &bytes) &&
           decoded(t, queue_entry_decode(bytes, out));
}

void queue_entry_put(txn *t, queue_key key, const queue_entry *e)
{
    buf out = {0};
    buf_grow(&out, e->target.len + 48);
    discovery_encode(&e->discovery, &out);
    wire_put(&out, e->attempts);
    wire_put(&out, (uint64_t)e->not_before);
    wire_put_span(&out, e->target);
    put(t, TABLE_QUEUE, queue_key_span(&key), &out);
}

revisit_key revisit_key_make(const url_key *key, int64_t seconds)
{
    revisit_key made;
    memcpy(made.bytes, key->bytes, sizeof(host_id));
    wire_set_fixed(made.bytes + sizeof(host_id), (uint64_t)seconds, SECONDS_BYTES);
    memcpy(made.bytes + sizeof(host_id) + SECONDS_BYTES, key->bytes + sizeof(host_id),
           URL_KEY_SIZE - sizeof(host_id));
    return made;
}

int64_t revisit_key_split(span bytes, url_key *key)
{
    span rest =
        span_first(span_after(bytes, sizeof(host_id) + SECONDS_BYTES), URL_KEY_SIZE - sizeof(host_id));
    *key = url_key_from(bytes);
    memcpy(key->bytes + sizeof(host_id), rest.ptr, rest.len);
    return (int64_t)wire_fixed_at(bytes, sizeof(host_id), SECONDS_BYTES);
}

skip_key skip_key_make(uint32_t domain, uint64_t position)
{
    skip_key key;
    wire_set_fixed(key.bytes, domain, SKIP_DOMAIN_PREFIX);
    wire_set_fixed(key.bytes + SKIP_DOMAIN_PREFIX, position, POSITION_BYTES);
    return key;
}

bool skip_entry_decode(span bytes, skip_entry *out)
{
    wire in = {bytes, false};
    out->reason = skip_by_name(wire_get_span(&in));
    out->detail = wire_get_span(&in);
    out->discovery = discovery_decode(&in);
    out->url = wire_get_span(&in);
    return !in.bad && out->reason != SKIP_NONE;
}

bool skip_entry_get(txn *t, const url_record *r, skip_entry *out)
{
    skip_key key = skip_key_make(r->origin, r->position);
    span bytes;
    return txn_get(t, TABLE_SKIPS, skip_key_span(&key), &bytes) && decoded(t, skip_entry_decode(bytes, out));
}

void skip_entry_encode(const skip_entry *e, buf *out)
{
    buf_room(out, e->url.len + e->detail.len + 64);
    wire_put_span(out, span_of(skip_name(e->reason)));
    wire_put_span(out, e->detail);
    discovery_encode(&e->discovery, out);
    wire_put_span(out, e->url);
}

void skip_entry_put(txn *t, skip_key key, const skip_entry *e)
{
    buf out = {0};
    skip_entry_encode(e, &out);
    put(t, TABLE_SKIPS, skip_key_span(&key), &out);
}
