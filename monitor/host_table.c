#include "monitor/host_table.h"

#include "dedup/keys.h"
#include "monitor/hosts.h"
#include "url/host_pattern.h"

typedef struct {
    int64_t score;
    const char *name;
} rank;

static bool comes_before(rank a, rank b)
{
    return a.score != b.score ? a.score > b.score : strcmp(a.name, b.name) < 0;
}

void ranking_offer(host_ranking *r, const char *name, int64_t score)
{
    rank offered = {score, name};
    size_t at = BUF_COUNT(r->entries, rank);
    if (at < r->most)
        buf_add_zeros(&r->entries, sizeof(rank));
    else if (!at || !comes_before(offered, BUF_ITEMS(r->entries, rank)[--at]))
        return;
    rank *entries = BUF_ITEMS(r->entries, rank);
    free((char *)entries[at].name);
    for (; at && comes_before(offered, entries[at - 1]); at--)
        entries[at] = entries[at - 1];
    entries[at] = (rank){score, span_copy(span_of(name))};
}

json_t *ranking_finish(host_ranking *r, view *v)
{
    json_t *list = json_array();
    BUF_EACH (r->entries, const rank, entry) {
        host_record h;
        if (host_record_get(v->txn, site_id_of(span_of(entry->name)), &h)) {
            json_t *summary = host_summary(v, &h);
            json_put_int(summary, "rank", entry->score);
            json_array_append_new(list, summary);
        }
        host_record_free(&h);
        free((char *)entry->name);
    }
    buf_free(&r->entries);
    return list;
}

typedef struct {
    view *view;
    span sort, state;
    buf search;
    rank after; /* Its name is NULL on the first page. */
    host_ranking ranking;
    int64_t total, rest;
} table_walk;

static int64_t score_of(const table_walk *w, const host_record *h)
{
    return span_is(w->sort, "name")      ? 0
           : span_is(w->sort, "pause")   ? host_pause(w->view, h)
           : span_is(w->sort, "fetched") ? (int64_t)h->fetched
           : span_is(w->sort, "failed")  ? (int64_t)h->failed
                                         : (int64_t)host_queued(h);
}

static void consider(table_walk *w, host_id id, const host_record *h)
{
    if (!h->next_position || !view_owns(w->view, id) || !strcasestr(h->name, buf_text(&w->search)) ||
        (w->state.len && !span_is(w->state, host_state(w->view, h))))
        return;
    rank own = {score_of(w, h), h->name};
    w->total++;
    if (w->after.name && !comes_before(w->after, own))
        return;
    w->rest++;
    ranking_offer(&w->ranking, own.name, own.score);
}

/* People paste URLs, and a host is kept without its "www." and its port. */
static void read_search(span typed, buf *out)
{
    bool is_more_than_a_name =
        span_has(typed, '/') || span_has(typed, ':') || span_begins(typed, "www.") || !span_is_ascii(typed);
    if (!is_more_than_a_name || !host_parse_typed(typed, out))
        buf_set(out, typed);
}

static json_t *make_table(json_t *hosts, json_int_t total, json_int_t rest)
{
    const json_t *last = json_array_get(hosts, json_array_size(hosts) - 1);
    return json_pack("{sIsIsoso}", "total", total, "rest", rest, "hosts", hosts, "page",
                     last && rest > (json_int_t)json_array_size(hosts)
                         ? json_sprintf("%lld:%s", json_get_int(last, "rank"), json_get_text(last, "host"))
                         : json_null());
}

static void walk_hosts(table_walk *w, span only)
{
    host_record h;
    for (span rest = only, name; (name = span_word(&rest)).len; host_record_free(&h))
        if (host_record_get(w->view->txn, site_id_of(name), &h))
            consider(w, site_id_of(name), &h);
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         !only.len && view_scan(w->view, &hosts) && host_record_decode(hosts.value, &h); host_record_free(&h))
        consider(w, wire_fixed_at(scan_key(&hosts), 0, 8), &h);
}

json_t *host_table(view *v, const json_t *question, error *err)
{
    const char *page = json_get_text(question, "page"), *name = strchr(page, ':');
    table_walk w = {v, json_span(json_object_get(question, "sort")),
                    json_span(json_object_get(question, "state")),
                    .after = {strtoll(page, NULL, 10), name ? name + 1 : NULL},
                    .ranking = {(size_t)MAX(json_get_int(question, "limit"), 0)}};
    if (w.sort.len && !span_among(w.sort, "name queued fetched failed pause")) {
        error_set(err, "sort is name, queued, fetched, failed or pause");
        return NULL;
    }
    if (w.state.len && !span_among(w.state, "running waiting paused blocked parked spent done")) {
        error_set(err, "state is running, waiting, paused, blocked, parked, spent or done");
        return NULL;
    }
    read_search(span_trim(json_span(json_object_get(question, "search"))), &w.search);
    walk_hosts(&w, json_span(json_object_get(question, "only")));
    buf_free(&w.search);
    return make_table(ranking_finish(&w.ranking, v), w.total, w.rest);
}

static rank rank_in(const json_t *row)
{
    return (rank){json_get_int(row, "rank"), json_get_text(row, "host")};
}

void host_lists_merge(json_t *to, const json_t *from, size_t most)
{
    size_t i, at = 0;
    json_t *row;
    json_array_foreach (from, i, row) {
        while (at < json_array_size(to) && !comes_before(rank_in(row), rank_in(json_array_get(to, at))))
            at++;
        json_array_insert(to, at, row);
        json_array_remove(to, most);
    }
}

json_t *host_tables_merge(const json_t *tables, size_t most)
{
    size_t i;
    json_t *own, *hosts = json_array();
    json_int_t total = 0, rest = 0;
    json_array_foreach (tables, i, own) {
        total += json_get_int(own, "total");
        rest += json_get_int(own, "rest");
        host_lists_merge(hosts, json_object_get(own, "hosts"), most);
    }
    return make_table(hosts, total, rest);
}
