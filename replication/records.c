#include "replication/records.h"

#include "parser/seed.h"
#include "storage/hosts.h"

/* A message may have 1 MiB. */
#define MOST_ANSWERED_BYTES (600 * KIB)
#define MOST_URL_BYTES (2 * (size_t)URL_MOST_BYTES)

static void put_offer(const frontier_event *e, buf *out)
{
    const offer *o = &e->offered.offer;
    wire_put(out, e->visit);
    wire_put(out, (uint64_t)o->priority);
    discovery_encode(&o->discovery, out);
    wire_put_span(out, span_first(o->url.text, MOST_URL_BYTES));
    wire_put(out, (uint64_t)o->modified);
}

static void get_offer(wire *in, frontier_event *e)
{
    offer *o = &e->offered.offer;
    e->visit = (uint32_t)wire_get(in);
    o->priority = (int)(wire_get(in) % (MOST_PRIORITY + 1));
    o->discovery = discovery_decode(in);
    in->bad |= !url_view(wire_get_span(in), &o->url);
    o->modified = wire_more(in) ? wire_get_int(in) : 0;
}

/* As release 0.1 had its clients add one. Such records may still lie in a journal. */
static void get_seed(wire *in, frontier_event *e)
{
    offer *o = &e->offered.offer;
    o->priority = (int)(wire_get(in) % (MOST_PRIORITY + 1));
    o->discovery.flags = FOUND_AS_SEED | (wire_get(in) & FOUND_GUESSED);
    in->bad |= !url_view(wire_get_span(in), &o->url);
}

static void put_done(const frontier_event *e, buf *out)
{
    fetch_record fetch = e->done.fetch;
    fetch.visit = e->visit;
    fetch.location = span_first(fetch.location, MOST_URL_BYTES);
    wire_put(out, (uint64_t)e->done.steadiness);
    wire_put(out, (uint64_t)(e->done.checked_at / SECOND));
    fetch_record_encode(&fetch, out);
}

static void get_done(wire *in, frontier_event *e)
{
    e->done.steadiness = wire_get_int(in);
    e->done.checked_at = wire_get_int(in) % (NEVER / SECOND) * SECOND;
    in->bad |= !fetch_record_decode(in->rest, &e->done.fetch);
    e->visit = e->done.fetch.visit;
}

static void put_skip(const frontier_event *e, buf *out)
{
    wire_put(out, e->visit);
    skip_entry_encode(&e->skipped, out);
}

static void get_skip(wire *in, frontier_event *e)
{
    e->visit = (uint32_t)wire_get(in);
    in->bad |= !skip_entry_decode(in->rest, &e->skipped) || e->visit == UINT32_MAX;
}

static void put_known(const frontier_event *e, buf *out)
{
    wire_put(out, e->visit);
    buf_add(out, url_key_span(&e->known.key));
    wire_put(out, e->known.flags);
    wire_put(out, e->known.depth);
}

static void get_known(wire *in, frontier_event *e)
{
    e->visit = (uint32_t)wire_get(in);
    e->known.key = url_key_from(wire_get_raw(in, URL_KEY_SIZE));
    e->known.flags = wire_more(in) ? (unsigned)wire_get(in) : 0;
    e->known.depth = wire_more(in) ? (uint32_t)wire_get(in) : 0;
}

static void put_pause(const frontier_event *e, buf *out)
{
    wire_put(out, (uint64_t)e->paused.at);
    pace_encode(&e->paused.pace, out);
    wire_put_span(out, e->paused.name);
}

static void get_pause(wire *in, frontier_event *e)
{
    e->paused.at = wire_get_int(in);
    e->paused.pace = pace_decode(in);
    e->paused.name = wire_get_span(in);
}

static void put_count(const frontier_event *e, buf *out)
{
    wire_put(out, e->counted.counter.owner);
    wire_put(out, e->counted.counter.kind);
    wire_put(out, e->counted.counter.subject);
    wire_put(out, e->counted.value);
}

static void get_count(wire *in, frontier_event *e)
{
    e->counted.counter.owner = wire_get(in);
    e->counted.counter.kind = (counter_kind)(wire_get(in) & 0xff);
    e->counted.counter.subject = wire_get(in);
    e->counted.value = (uint64_t)wire_get_int(in);
}

static void put_root(const frontier_event *e, buf *out)
{
    wire_put_span(out, e->root.key);
    wire_put(out, e->root.domain);
}

static void get_root(wire *in, frontier_event *e)
{
    e->root.key = wire_get_span(in);
    e->root.domain = (uint32_t)wire_get(in);
}

static void put_robots(const frontier_event *e, buf *out)
{
    const robots_answer *answer = &e->robots.answer;
    wire_put(out, e->robots.hops);
    wire_put_span(out, e->robots.asker);
    if (e->kind == EVENT_ASKED) {
        wire_put_span(out, e->robots.url);
        wire_put(out, e->robots.is_issuer);
        return;
    }
    span file = span_first(answer->file, MOST_ANSWERED_BYTES);
    file.len -= file.len < answer->file.len ? span_after_last(file, '\n').len : 0;
    wire_put(out, (uint64_t)answer->status);
    wire_put_span(out, span_of(failure_name(answer->failure)));
    wire_put_span(out, span_first(answer->location, MOST_URL_BYTES));
    wire_put_span(out, file);
    wire_put(out, e->robots.is_issuer);
}

static void get_robots(wire *in, frontier_event *e)
{
    robots_answer *answer = &e->robots.answer;
    e->robots.hops = (uint32_t)wire_get(in);
    e->robots.asker = wire_get_span(in);
    if (e->kind == EVENT_ASKED) {
        e->robots.url = wire_get_span(in);
        e->robots.is_issuer = wire_more(in) && wire_get(in);
        return;
    }
    answer->status = (int)(wire_get(in) % 1000);
    answer->failure = failure_by_name(wire_get_span(in));
    answer->location = wire_get_span(in);
    answer->file = wire_get_span(in);
    e->robots.is_issuer = wire_more(in) && wire_get(in);
}

static void put_part(const frontier_event *e, buf *out)
{
    wire_put(out, e->part.id);
    wire_put(out, (uint64_t)e->part.at);
    wire_put(out, e->part.offset);
    wire_put(out, e->part.total);
    wire_put_span(out, e->part.bytes);
}

static void get_part(wire *in, frontier_event *e)
{
    e->part.id = wire_get(in);
    e->part.at = wire_get_int(in);
    e->part.offset = wire_get(in);
    e->part.total = wire_get(in);
    e->part.bytes = wire_get_span(in);
}

/* A record begins with its number here, and those numbers travel between nodes. */
#define ORDER_RECORD 10
static const struct {
    uint64_t number;
    event_kind kind;
    void (*put)(const frontier_event *e, buf *out);
    void (*get)(wire *in, frontier_event *e);
} kinds[] = {
    {1, EVENT_OFFERED, put_offer, get_offer},      {2, EVENT_DONE, put_done, get_done},
    {3, EVENT_SKIPPED, put_skip, get_skip},        {4, EVENT_REVISIT, put_known, get_known},
    {5, EVENT_PAUSED, put_pause, get_pause},       {6, EVENT_ASKED, put_robots, get_robots},
    {7, EVENT_ANSWERED, put_robots, get_robots},   {8, EVENT_OFFERED, NULL, get_seed},
    {9, EVENT_ROOT, put_root, get_root},           {11, EVENT_RESTATED},
    {12, EVENT_IMPROVED, put_known, get_known},    {13, EVENT_BYTES, put_count, get_count},
    {14, EVENT_COUNTED, put_count, get_count},     {15, EVENT_PART_ASKED, put_part, get_part},
    {16, EVENT_PART_ANSWERED, put_part, get_part},
};

void record_of_event(const frontier_event *e, uint64_t author, buf *out)
{
    size_t row = 0;
    while (kinds[row].kind != e->kind)
        row++;
    wire_put(out, kinds[row].number);
    if (kinds[row].put)
        kinds[row].put(e, out);
    if (author)
        wire_put(out, author);
}

bool record_read_event(span record, unsigned slot, frontier_event *out, uint64_t *author)
{
    wire in = {record, false};
    uint64_t number = wire_get(&in);
    for (size_t row = 0; row < COUNT_OF(kinds); row++) {
        if (kinds[row].number != number)
            continue;
        memset(out, 0, sizeof *out);
        out->kind = kinds[row].kind;
        out->slot = slot;
        if (kinds[row].get)
            kinds[row].get(&in, out);
        *author = out->kind == EVENT_OFFERED && wire_more(&in) ? wire_get(&in) : 0;
        return !in.bad;
    }
    return false;
}

void record_of_order(const json_t *order, buf *out)
{
    wire_put(out, ORDER_RECORD);
    json_write(order, out);
}

json_t *record_read_order(span record)
{
    wire in = {record, false};
    return wire_get(&in) == ORDER_RECORD ? json_read(in.rest) : NULL;
}
