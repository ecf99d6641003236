#include "storage/state.h"

#include "settings/values.h"

#define STATE_NUMBERS(X)                                                                                     \
    X(hosts)                                                                                                 \
    X(requests)                                                                                              \
    X(bytes)                                                                                                 \
    X(body_bytes)                                                                                            \
    X(next_pile_row) X(stored) X(next_skip) X(run) X(crashed_at) X(crawl_time) X(steady_time) X(wall_time)

void totals_count(url_totals *totals, const url_record *r, int sign)
{
    totals->queued += r->state == URL_QUEUED ? sign : 0;
    totals->seeds_queued += r->state == URL_QUEUED && (r->flags & FOUND_AS_SEED) && !r->current ? sign : 0;
    totals->revisits += r->revisit_at ? sign : 0;
    totals->failed += r->state == URL_FAILED ? sign : 0;
    totals->fetched += r->holds != HOLDS_NOTHING ? sign : 0;
    totals->pages += r->holds >= HOLDS_PAGE ? sign : 0;
    totals->shells += r->holds >= HOLDS_PAGE && r->scripts == SCRIPTS_WANTED ? sign : 0;
    totals->rendered += r->holds >= HOLDS_PAGE && r->scripts == SCRIPTS_RUN ? sign : 0;
    totals->duplicates += r->holds == HOLDS_DUPLICATE ? sign : 0;
}

json_t *totals_to_json(const url_totals *totals)
{
    json_t *object = json_object(), *skipped = json_object();
#define PUT_COUNTER(name) json_put_int(object, #name, totals->name);
    URL_COUNTERS(PUT_COUNTER)
    for (skip_reason reason = 0; reason < SKIP_COUNT; reason++)
        if (totals->skipped[reason])
            json_put_int(skipped, skip_name(reason), totals->skipped[reason]);
    json_put(object, "skipped", skipped);
    return object;
}

void state_get(txn *t, crawl_state *out)
{
    json_t *object = txn_get_json(t, TABLE_META, SPAN("state"));
    *out = (crawl_state){
        .fetching = json_is_true(json_object_get(object, "fetching")),
        .finished = json_is_true(json_object_get(object, "finished")),
        .boot_id = (uint64_t)json_get_int(object, "boot_id"),
    };
#define GET_COUNTER(name) out->totals.name = json_get_int(object, #name);
    URL_COUNTERS(GET_COUNTER)
#define GET_NUMBER(name) out->name = json_get_int(object, #name);
    STATE_NUMBERS(GET_NUMBER)
    for (skip_reason reason = 0; reason < SKIP_COUNT; reason++)
        out->totals.skipped[reason] = json_get_int(json_object_get(object, "skipped"), skip_name(reason));
    for (failure f = 0; f < FAILURE_COUNT; f++)
        out->troubles[f] = json_get_int(json_object_get(object, "troubles"), failure_name(f));
    json_decref(object);
}

void state_put(txn *t, const crawl_state *s)
{
    json_t *object = totals_to_json(&s->totals), *troubles = json_object();
#define PUT_NUMBER(name) json_put_int(object, #name, s->name);
    STATE_NUMBERS(PUT_NUMBER)
    json_put(object, "fetching", json_boolean(s->fetching));
    json_put(object, "finished", json_boolean(s->finished));
    json_put_int(object, "boot_id", (int64_t)s->boot_id);
    for (failure f = 0; f < FAILURE_COUNT; f++)
        if (s->troubles[f])
            json_put_int(troubles, failure_name(f), s->troubles[f]);
    json_put(object, "troubles", troubles);
    txn_put_json(t, TABLE_META, SPAN("state"), object);
    json_decref(object);
}

#define SLOT_NUMBERS(X)                                                                                      \
    X(totals.queued)                                                                                         \
    X(totals.fetched) X(totals.pages) X(totals.failed) X(totals.hosts) X(totals.bytes) X(records) X(piled)

bool slot_counts_get(txn *t, slot_counts *out)
{
    wire in = {0};
    bool is_there = txn_get(t, TABLE_META, SPAN("slots"), &in.rest);
    memset(out, 0, SLOT_COUNT * sizeof *out);
    while (wire_more(&in)) {
        slot_counts *slot = &out[wire_get(&in) % SLOT_COUNT];
#define GET_SLOT_NUMBER(field) slot->field = wire_get_int(&in);
        SLOT_NUMBERS(GET_SLOT_NUMBER)
        for (span name; (name = wire_get_span(&in)).len;)
            slot->skipped[skip_by_name(name)] = wire_get_int(&in);
    }
    return is_there && !in.bad;
}

void slot_counts_put(txn *t, const slot_counts *slots)
{
    buf out = {0};
    for (const slot_counts *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        if (!slot->records && !slot->piled)
            continue;
        wire_put(&out, (uint64_t)(slot - slots));
#define PUT_SLOT_NUMBER(field) wire_put(&out, (uint64_t)MAX(slot->field, 0));
        SLOT_NUMBERS(PUT_SLOT_NUMBER)
        for (skip_reason reason = SKIP_NONE + 1; reason < SKIP_COUNT; reason++) {
            if (slot->skipped[reason] > 0) {
                wire_put_span(&out, span_of(skip_name(reason)));
                wire_put(&out, (uint64_t)slot->skipped[reason]);
            }
        }
        wire_put_span(&out, SPAN(""));
    }
    txn_put(t, TABLE_META, SPAN("slots"), buf_span(&out));
    buf_free(&out);
}

slot_set own_slots_get(txn *t)
{
    slot_set own;
    span bits;
    memset(&own, 0xff, sizeof own);
    if (txn_get(t, TABLE_META, SPAN("own-slots"), &bits) && bits.len == sizeof own)
        memcpy(&own, bits.ptr, sizeof own);
    return own;
}

void own_slots_put(txn *t, const slot_set *own)
{
    txn_put(t, TABLE_META, SPAN("own-slots"), (span){(const char *)own, sizeof *own});
}

usec state_time_at(const crawl_state *s, uint64_t boot_id, usec steady, usec wall)
{
    if (!s->crawl_time)
        return MAX(wall, YEAR);
    bool same_boot = boot_id && boot_id == s->boot_id && steady >= s->steady_time;
    return s->crawl_time + (same_boot ? steady - s->steady_time : MAX(wall - s->wall_time, 0));
}

usec state_time_now(const crawl_state *s)
{
    return state_time_at(s, clock_boot_id(), clock_steady(), clock_wall());
}

json_t *stored_settings_get(txn *t)
{
    json_t *values = txn_get_json(t, TABLE_META, SPAN("settings"));
    return values ? values : json_object();
}

void stored_settings_put(txn *t, const json_t *values)
{
    txn_put_json(t, TABLE_META, SPAN("settings"), values);
}

settings *stored_settings_load(store *s, const json_t *given, error *err)
{
    txn *t = txn_read(s);
    json_t *stored = stored_settings_get(t), *merged = settings_merge(stored, given);
    settings *loaded = txn_commit(t, err) ? settings_new(merged, err) : NULL;
    json_decref(stored);
    json_decref(merged);
    return loaded;
}
