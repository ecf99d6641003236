#include "storage/hosts.h"

#include "base/digest.h"

void pace_encode(const pace *p, buf *out)
{
    const usec fields[] = {p->last_end, p->hold_until, p->crawl_delay, p->backoff, p->usual_latency};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        wire_put(out, (uint64_t)MAX(fields[i], 0));
}

pace pace_decode(wire *in)
{
    pace p;
    usec *fields[] = {&p.last_end, &p.hold_until, &p.crawl_delay, &p.backoff, &p.usual_latency};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = wire_get_int(in);
    return p;
}

static void encode_origin(const origin_record *o, buf *out)
{
    wire_put(out, o->flags);
    wire_put(out, o->port);
    wire_put(out, o->queued);
    wire_put(out, (uint64_t)o->robots_at);
    wire_put(out, (uint64_t)o->crawl_delay);
    wire_put(out, (uint64_t)o->wait_until);
    wire_put(out, o->failures);
    wire_put(out, o->parkings);
    wire_put(out, o->parked_in_run);
    wire_put_span(out, span_of(failure_name(o->trouble)));
    wire_put(out, (uint64_t)o->status);
    wire_put(out, o->trouble_with_robots);
}

static origin_record decode_origin(wire *in)
{
    origin_record o = {0};
    o.flags = (unsigned)wire_get(in);
    o.port = (uint16_t)wire_get(in);
    o.queued = wire_get(in);
    o.robots_at = wire_get_int(in);
    o.crawl_delay = wire_get_int(in);
    o.wait_until = wire_get_int(in);
    o.failures = (uint32_t)wire_get(in);
    o.parkings = (uint32_t)wire_get(in);
    o.parked_in_run = wire_get(in);
    o.trouble = failure_by_name(wire_get_span(in));
    o.status = (int)(wire_get(in) % 1000);
    o.trouble_with_robots = wire_get(in);
    return o;
}

bool host_record_decode(span bytes, host_record *out)
{
    wire in = {bytes, false};
    *out = (host_record){.name = span_copy(wire_get_span(&in))};
    out->flags = (unsigned)wire_get(&in);
    out->priority = (int)(wire_get(&in) % 1000);
    out->next_position = wire_get(&in);
    out->pages = wire_get(&in);
    out->fetched = wire_get(&in);
    out->failed = wire_get(&in);
    out->bytes = out->flags & HOST_HAS_BYTES ? (uint64_t)wire_get_int(&in) : 0;
    out->due.lane = (due_lane)(wire_get(&in) % LANE_COUNT);
    out->due.time = wire_get_int(&in);
    out->next_revisit = wire_get_int(&in);
    out->pace = pace_decode(&in);
    span address = wire_get_span(&in);
    if (address.len == sizeof out->address.bytes)
        memcpy(out->address.bytes, address.ptr, address.len);
    while (wire_more(&in)) {
        origin_record origin = decode_origin(&in);
        BUF_PUSH(&out->origins, origin);
    }
    if (in.bad)
        host_record_free(out);
    return !in.bad;
}

bool host_record_get(txn *t, host_id id, host_record *out)
{
    span bytes;
    *out = (host_record){0};
    if (!txn_get_numbered(t, TABLE_HOSTS, id, &bytes))
        return false;
    if (!host_record_decode(bytes, out))
        txn_mark_damaged(t);
    return out->name != NULL;
}

void host_record_put(txn *t, host_id id, const host_record *r)
{
    buf out = {0};
    buf_grow(&out, 256);
    wire_put_span(&out, span_of(r->name));
    wire_put(&out, r->flags | HOST_HAS_BYTES);
    wire_put(&out, (uint64_t)r->priority);
    wire_put(&out, r->next_position);
    wire_put(&out, r->pages);
    wire_put(&out, r->fetched);
    wire_put(&out, r->failed);
    wire_put(&out, r->bytes);
    wire_put(&out, r->due.lane);
    wire_put(&out, (uint64_t)r->due.time);
    wire_put(&out, (uint64_t)r->next_revisit);
    pace_encode(&r->pace, &out);
    wire_put_span(&out, address_is_set(&r->address) ? address_span(&r->address) : SPAN(""));
    BUF_EACH (r->origins, const origin_record, origin)
        encode_origin(origin, &out);
    txn_put_numbered(t, TABLE_HOSTS, id, buf_span(&out));
    buf_free(&out);
}

void host_record_free(host_record *r)
{
    free(r->name);
    buf_free(&r->origins);
    *r = (host_record){0};
}

uint64_t host_queued(const host_record *r)
{
    uint64_t queued = 0;
    BUF_EACH (r->origins, const origin_record, origin)
        queued += origin->queued;
    return queued;
}

unsigned origin_naming(bool https, span name, span site)
{
    return (https ? ORIGIN_HTTPS : 0) | (site.ptr != name.ptr ? ORIGIN_WWW : 0) |
           (span_end(site) != span_end(name) ? ORIGIN_FINAL_DOT : 0);
}

uint32_t origin_find(const host_record *r, unsigned naming, uint16_t port)
{
    for (uint32_t i = 0; i < host_origin_count(r); i++)
        if ((host_origin(r, i)->flags & ORIGIN_NAMING) == naming && host_origin(r, i)->port == port)
            return i;
    return NO_ORIGIN;
}

void origin_add_text(const host_record *r, uint32_t origin, buf *out)
{
    const origin_record *o = host_origin(r, origin);
    buf_add_text(out, o->flags & ORIGIN_HTTPS ? "https://" : "http://");
    buf_add_text(out, o->flags & ORIGIN_WWW ? "www." : "");
    buf_add_text(out, r->name);
    buf_add_text(out, o->flags & ORIGIN_FINAL_DOT ? "." : "");
    if (o->port != (o->flags & ORIGIN_HTTPS ? 443 : 80))
        buf_printf(out, ":%u", o->port);
}

void origin_add_robots_url(const host_record *r, uint32_t origin, buf *out)
{
    origin_add_text(r, origin, out);
    buf_add_text(out, "/robots.txt");
}

void origin_add_trouble(const origin_record *o, buf *out)
{
    if (o->trouble_with_robots && !failure_is_unreached(o->trouble) && !failure_is_stand_in(o->trouble))
        buf_add_text(out, "robots.txt cannot be read, which is no permission: ");
    if (o->trouble == FAILURE_STATUS)
        buf_printf(out, "the server keeps answering %d", o->status);
    else
        buf_add_text(out, failure_help(o->trouble));
}

due_key due_key_make(due d, host_id id)
{
    due_key key = {{(char)d.lane}};
    wire_set_fixed(key.bytes + 1, (uint64_t)d.time, 8);
    wire_set_fixed(key.bytes + 9, id, 8);
    return key;
}

due due_key_split(span key, host_id *id)
{
    *id = wire_fixed_at(key, 9, 8);
    return (due){(due_lane)(wire_fixed_at(key, 0, 1) % LANE_COUNT),
                 (usec)MIN(wire_fixed_at(key, 1, 8), 2 * (uint64_t)NEVER)};
}

/* A file that runs over a page's end has a checksum, in a row whose key has one more byte. */
#define ROBOTS_KEY_BYTES 10
#define LARGEST_UNCHECKED_ROBOTS 4000

static span robots_key(char bytes[ROBOTS_KEY_BYTES + 1], host_id id, uint32_t origin)
{
    wire_set_fixed(bytes, id, 8);
    wire_set_fixed(bytes + 8, (uint64_t)origin << 8, 3);
    return (span){bytes, ROBOTS_KEY_BYTES};
}

bool robots_row_is_sound(txn *t, span key, span file)
{
    char own[ROBOTS_KEY_BYTES + 1];
    span checksum;
    robots_key(own, wire_fixed_at(key, 0, 8), (uint32_t)wire_fixed_at(key, 8, 2));
    return file.len <= LARGEST_UNCHECKED_ROBOTS ||
           !txn_get(t, TABLE_ROBOTS, (span){own, sizeof own}, &checksum) ||
           wire_fixed_at(checksum, 0, 8) == hash_of(file, 0);
}

span robots_file_get(txn *t, host_id id, uint32_t origin)
{
    char key[ROBOTS_KEY_BYTES + 1];
    span file;
    txn_get(t, TABLE_ROBOTS, robots_key(key, id, origin), &file);
    if (!robots_row_is_sound(t, (span){key, ROBOTS_KEY_BYTES}, file))
        txn_mark_damaged(t);
    return file;
}

void robots_file_put(txn *t, host_id id, uint32_t origin, span file)
{
    char key[ROBOTS_KEY_BYTES + 1], checksum[8];
    wire_set_fixed(checksum, hash_of(file, 0), sizeof checksum);
    if (file.len)
        txn_put(t, TABLE_ROBOTS, robots_key(key, id, origin), file);
    else
        txn_delete(t, TABLE_ROBOTS, robots_key(key, id, origin));
    if (file.len > LARGEST_UNCHECKED_ROBOTS)
        txn_put(t, TABLE_ROBOTS, (span){key, sizeof key}, (span){checksum, sizeof checksum});
}

static span wishes_key(char bytes[ROBOTS_KEY_BYTES + 1], host_id id, uint32_t origin)
{
    robots_key(bytes, id, origin);
    bytes[ROBOTS_KEY_BYTES] = 'w';
    return (span){bytes, ROBOTS_KEY_BYTES + 1};
}

usec robots_wishes_changed_at(txn *t, host_id id, uint32_t origin)
{
    char key[ROBOTS_KEY_BYTES + 1];
    span time;
    return txn_get(t, TABLE_ROBOTS, wishes_key(key, id, origin), &time) ? (usec)wire_fixed_at(time, 0, 8) : 0;
}

void robots_note_new_wishes(txn *t, host_id id, uint32_t origin, usec time)
{
    char key[ROBOTS_KEY_BYTES + 1], bytes[8];
    wire_set_fixed(bytes, (uint64_t)time, sizeof bytes);
    txn_put(t, TABLE_ROBOTS, wishes_key(key, id, origin), (span){bytes, sizeof bytes});
}
