#include "monitor/hosts.h"

#include "dedup/keys.h"
#include "frontier/budgets.h"
#include "robots/robots.h"
#include "schedule/politeness.h"
#include "storage/lookup.h"
#include "url/host.h"
#include "url/host_pattern.h"

#define NEXT_URLS 10
#define SHOWN_ROBOTS_BYTES (4 * KIB)

static usec delay_of(const view *v, const host_record *h)
{
    return settings_for_host(v->settings, span_of(h->name)).delay;
}

bool host_add_obstacle(const view *v, const host_record *h, buf *out)
{
    size_t start = out->len;
    host_settings own = settings_for_host(v->settings, span_of(h->name));
    usec wait = pace_ready_at(&h->pace, own.delay) - v->now;
    if (!host_queued(h))
        return false;
    const char *budget = budget_spent_on_host(v->txn, v->settings, h, &own);
    if (own.blocked)
        buf_add_text(out, "it is blocked (see tiptoe unblock)");
    else if (own.paused)
        buf_add_text(out, "it is paused (see tiptoe resume)");
    else if (budget)
        buf_printf(out, "%s has given its --%s", strstr(budget, "domain") ? "its domain" : "it", budget);
    else if (h->due.lane == LANE_PARKED && wait > 0 && wait > h->due.time - v->now - SECOND)
        buf_printf(out, "it asks for a pause of %s (%s), which is more than --max-wait",
                   format_duration(wait).text, pace_cause(&h->pace, own.delay, v->now));
    for (uint32_t i = 0; out->len == start && i < host_origin_count(h); i++) {
        const origin_record *o = host_origin(h, i);
        if (o->queued && (o->flags & ORIGIN_PARKED)) {
            origin_add_text(h, i, out);
            buf_add_text(out, " is parked: ");
            origin_add_trouble(o, out);
        }
    }
    return out->len > start;
}

const char *host_state(const view *v, const host_record *h)
{
    host_settings own = settings_for_host(v->settings, span_of(h->name));
    if (own.blocked || own.paused || !host_queued(h))
        return own.blocked ? "blocked" : own.paused ? "paused" : "done";
    if (budget_spent_on_host(v->txn, v->settings, h, &own) || view_spent_budget(v))
        return "spent";
    buf obstacle = {0};
    bool is_parked = host_add_obstacle(v, h, &obstacle);
    buf_free(&obstacle);
    return is_parked ? "parked" : v->settings->paused || !v->is_running ? "waiting" : "running";
}

usec host_pause(const view *v, const host_record *h)
{
    return pace_pause(&h->pace, delay_of(v, h));
}

usec host_time_needed(const view *v, const host_record *h)
{
    double each = (double)(host_pause(v, h) + h->pace.usual_latency);
    return (usec)MIN((double)host_queued(h) * each, (double)NEVER);
}

json_t *host_summary(const view *v, const host_record *h)
{
    json_t *row = json_object();
    buf obstacle = {0};
    host_add_obstacle(v, h, &obstacle);
    json_put_text(row, "host", h->name);
    json_put_text(row, "state", host_state(v, h));
    json_put_int(row, "queued", (int64_t)host_queued(h));
    json_put_int(row, "fetched", (int64_t)h->fetched);
    json_put_int(row, "failed", (int64_t)h->failed);
    json_put(row, "pause", json_seconds(host_pause(v, h)));
    json_put_text(row, "pause_cause", pace_cause(&h->pace, delay_of(v, h), v->now));
    json_put(row, "paused", json_boolean(settings_for_host(v->settings, span_of(h->name)).paused));
    json_put(row, "blocked", json_boolean(settings_for_host(v->settings, span_of(h->name)).blocked));
    json_put(row, "parked", json_text_or_null(buf_span(&obstacle)));
    json_put(row, "next_turn",
             view_time(v, host_queued(h)
                              ? MAX(MAX(h->due.time < AWAITS_ROBOTS || h->due.time == NEVER ? h->due.time : 0,
                                        pace_ready_at(&h->pace, delay_of(v, h))),
                                    v->now)
                              : 0));
    buf_free(&obstacle);
    return row;
}

static json_t *origin_detail(view *v, host_id id, const host_record *h, uint32_t index)
{
    const origin_record *o = host_origin(h, index);
    json_t *row = json_object();
    buf text = {0};
    origin_add_text(h, index, &text);
    json_put(row, "origin", json_text(buf_span(&text)));
    json_put_int(row, "queued", (int64_t)o->queued);
    text.len = 0;
    if (o->trouble)
        origin_add_trouble(o, &text);
    json_put(row, "trouble", json_text_or_null(buf_span(&text)));
    json_put(row, "parked_until", view_time(v, o->flags & ORIGIN_PARKED ? o->wait_until : 0));
    json_put(row, "robots_fetched_at", view_time(v, o->robots_at));
    json_put(row, "robots",
             json_text_or_null(span_first(robots_file_get(v->txn, id, index), SHOWN_ROBOTS_BYTES)));
    buf_free(&text);
    return row;
}

static json_t *next_urls(view *v, host_id id, const host_record *h)
{
    json_t *list = json_array();
    buf text = {0};
    for (uint64_t from = 0; json_array_size(list) < NEXT_URLS;) {
        uint64_t first = UINT64_MAX;
        for (uint32_t i = 0; i < host_origin_count(h); i++) {
            scan queue = queue_scan(id, i, from);
            queue_entry entry;
            if (!scan_next(v->txn, &queue) || queue_key_position(scan_key(&queue)) > first ||
                !queue_entry_decode(queue.value, &entry))
                continue;
            first = queue_key_position(scan_key(&queue));
            text.len = 0;
            origin_add_text(h, i, &text);
            buf_add(&text, entry.target);
        }
        if (first == UINT64_MAX)
            break;
        json_array_append_new(list, json_text(buf_span(&text)));
        from = first + 1;
    }
    buf_free(&text);
    return list;
}

json_t *host_detail(view *v, span typed_name, error *err)
{
    buf name = {0};
    host_record h;
    host_id id = host_parse_typed(typed_name, &name) ? host_id_of(buf_span(&name)) : 0;
    buf_free(&name);
    if (!host_record_get(v->txn, id, &h)) {
        error_set(err, "the crawl has queued nothing on a host '%.*s'. tiptoe status lists its busiest hosts",
                  SPAN_ARG(span_first(typed_name, 200)));
        return NULL;
    }
    json_t *detail = host_summary(v, &h), *origins = json_array();
    json_put(detail, "address", json_text_or_null(span_of(address_format(&h.address).text)));
    json_put_int(detail, "priority", h.priority);
    json_put(detail, "crawl_delay", json_seconds(h.pace.crawl_delay));
    json_put(detail, "time_needed", json_seconds(host_time_needed(v, &h)));
    for (uint32_t i = 0; i < host_origin_count(&h); i++)
        json_array_append_new(origins, origin_detail(v, id, &h, i));
    json_put(detail, "origins", origins);
    json_put(detail, "next", next_urls(v, id, &h));
    host_record_free(&h);
    return detail;
}
