#include "monitor/seeds.h"

#include "dedup/keys.h"
#include "monitor/explain.h"
#include "monitor/hosts.h"
#include "storage/lookup.h"

#define LOOKED_AT_IN_QUEUE 1000

typedef struct {
    view *view;
    size_t most;
    int64_t count, parked;
    json_t *items;
    buf url, end, why;
} survey;

static const char *advice_for(view *v, const url_record *end)
{
    skip_entry skipped;
    fetch_record fetch;
    if (end->state == URL_SKIPPED && skip_entry_get(v->txn, end, &skipped) && skipped.reason == SKIP_ROBOTS)
        return ". Ask the site's owner; or, if it is your own, see --ignore-robots";
    return fetch_record_get(v->txn, end->latest, &fetch) && fetch.status == 401
               ? ". For a login, see --user, --bearer and --cookies"
               : "";
}

static void note(survey *s, const url_record *end, bool is_circle)
{
    if ((size_t)s->count++ >= s->most)
        return;
    s->why.len = 0;
    if (is_circle)
        buf_add_text(&s->why, CIRCLE_OF_REDIRECTS);
    else if (!span_equal(buf_span(&s->url), buf_span(&s->end)))
        buf_printf(&s->why, "it leads to %.*s, and ", SPAN_ARG(buf_span(&s->end)));
    if (!is_circle)
        explain_briefly(s->view, buf_span(&s->end), end, &s->why);
    buf_add_text(&s->why, advice_for(s->view, end));
    json_array_append_new(s->items, json_pack("{soso}", "url", json_text(buf_span(&s->url)), "why",
                                              json_text(buf_span(&s->why))));
}

static void survey_tried(survey *s)
{
    view *v = s->view;
    for (scan seeds = scan_prefix(TABLE_SEEDS, SPAN("")); view_scan(v, &seeds);) {
        url_key key = url_key_from(scan_key(&seeds));
        url_record record;
        skip_entry skipped;
        discovery ignored;
        s->url.len = 0;
        if (!view_owns(v, url_key_host(&key)) || !url_record_get(v->txn, &key, &record) ||
            !view_read_url(v, &key, &record, &s->url, &ignored) ||
            (record.state == URL_SKIPPED && skip_entry_get(v->txn, &record, &skipped) &&
             skipped.reason == SKIP_FALLBACK))
            continue;
        buf_set(&s->end, buf_span(&s->url));
        bool ends = url_record_follow_redirects(v->txn, &s->end, &record);
        url end;
        bool ends_elsewhere = url_view(buf_span(&s->end), &end) && !view_owns(v, host_id_of(end.host));
        if (record.holds < HOLDS_PAGE && record.state != URL_ELSEWHERE && !ends_elsewhere &&
            !(ends && (record.flags & FOUND_AS_SITEMAP) && record.current))
            note(s, &record, !ends);
    }
}

static void survey_parked_origin(survey *s, host_id id, const host_record *h, uint32_t origin)
{
    scan queue = queue_scan(id, origin, 0);
    queue_entry entry;
    for (int i = 0;
         i < LOOKED_AT_IN_QUEUE && scan_next(s->view->txn, &queue) && queue_entry_decode(queue.value, &entry);
         i++) {
        if (!(entry.discovery.flags & FOUND_AS_SEED))
            continue;
        s->url.len = 0;
        origin_add_text(h, origin, &s->url);
        buf_add(&s->url, entry.target);
        buf_set(&s->end, buf_span(&s->url));
        s->parked++;
        note(s,
             &(url_record){
                 .state = URL_QUEUED, .origin = origin, .position = queue_key_position(scan_key(&queue))},
             false);
    }
}

json_t *seeds_without_page(view *v, size_t most)
{
    survey s = {.view = v, .most = most, .items = json_array()};
    survey_tried(&s);
    for (scan parked = scan_prefix(TABLE_DUE, SPAN("\1"));
         v->state.totals.seeds_queued && view_scan(v, &parked);) {
        host_id id;
        host_record h;
        due_key_split(scan_key(&parked), &id);
        host_record_get(v->txn, id, &h);
        s.why.len = 0;
        bool is_held_up = view_owns(v, id) && host_add_obstacle(v, &h, &s.why);
        for (uint32_t i = 0; is_held_up && i < host_origin_count(&h); i++)
            survey_parked_origin(&s, id, &h, i);
        host_record_free(&h);
    }
    buf_free(&s.url);
    buf_free(&s.end);
    buf_free(&s.why);
    return json_pack("{sIsIso}", "count", (json_int_t)s.count, "waiting",
                     (json_int_t)MAX(v->state.totals.seeds_queued - s.parked, 0), "items", s.items);
}
