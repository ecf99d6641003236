#include "monitor/changes.h"

/* The log is in the order of time, but for a clock that has been set back. */
#define DISORDER DAY

static json_t *event_to_json(uint64_t cursor, const fetch_record *fetch)
{
    buf hex = {0};
    if (fetch->change != CHANGE_GONE)
        buf_add_hex(&hex, sha256_span(&fetch->sha256));
    json_t *event =
        json_pack("{sI ss so so si so}", "cursor", (json_int_t)cursor, "change", change_name(fetch->change),
                  "url", json_text(fetch->url), "fetched_at", json_time_or_null(fetch->fetched_at), "status",
                  fetch->status, "sha256", json_text_or_null(buf_span(&hex)));
    buf_free(&hex);
    return event;
}

/* False if no earlier record can be an event that the query takes. */
static bool collect(view *v, const query *q, uint64_t number, json_t *events)
{
    fetch_record fetch;
    view_step(v);
    if (!fetch_record_get(v->txn, number, &fetch) || !fetch.change)
        return true;
    if ((!q->change || fetch.change == q->change) && query_takes_fetch(q, &fetch))
        json_array_append_new(events, event_to_json(number, &fetch));
    return fetch.fetched_at + DISORDER >= q->after;
}

json_t *changes_before(view *v, const query *q, uint64_t cursor, size_t most)
{
    json_t *events = json_array();
    uint64_t last = txn_last_number(v->txn, TABLE_LOG);
    uint64_t number = cursor ? MIN(cursor - 1, last) : last;
    while (number && json_array_size(events) < most && collect(v, q, number, events))
        number--;
    return json_pack("{sIso}", "cursor", (json_int_t)last, "events", events);
}

json_t *changes_after(view *v, const query *q, uint64_t cursor, size_t most)
{
    json_t *events = json_array();
    for (uint64_t last = txn_last_number(v->txn, TABLE_LOG); cursor < last && json_array_size(events) < most;)
        collect(v, q, ++cursor, events);
    return json_pack("{sIso}", "cursor", (json_int_t)cursor, "events", events);
}
