#include "monitor/status.h"

#include "dedup/keys.h"
#include "frontier/budgets.h"
#include "monitor/host_table.h"
#include "monitor/hosts.h"

#define LISTED_HOSTS 10
#define ADDRESS_BUCKETS (1 << 17)

static json_t *alerts_status(view *v)
{
    json_t *state = txn_get_json(v->txn, TABLE_META, SPAN("alerts")), *list = json_array(), *channel;
    const char *name;
    json_object_foreach (json_object_get(state, "channels"), name, channel)
        json_array_append_new(
            list,
            json_pack("{sssIsIsoso}", "channel", name, "queued", json_get_int(channel, "queued"), "set_aside",
                      json_get_int(channel, "set_aside"), "last_refusal",
                      json_text_or_null(json_span(json_object_get(channel, "last_refusal"))), "last_error",
                      json_text_or_null(json_span(json_object_get(channel, "last_error")))));
    json_decref(state);
    return list;
}

static const char *describe_limit(const char *limit)
{
    static const char *const rows[][2] = {
        {"delay", "the pause between requests to a host (--delay)"},
        {"crawl-delay", "the Crawl-delay that hosts ask for in robots.txt"},
        {"back-off", "hosts that are failing, slow, or have asked for a rest"},
        {"address-delay", "hosts that share an address (--address-delay)"},
        {"dns", "the DNS server (--dns-server)"},
        {"connections", "the number of requests at once (--connections)"},
        {"places", "the number of hosts at work at once (--memory)"},
        {"servers", "the time that servers take to answer"},
        {"bandwidth", "the cap on bandwidth (--bandwidth)"},
        {"cpu", "the processor (--threads)"},
        {"browser", "the browser (--render, --memory)"},
        {"disk", "the time that the disk takes to sync"},
        {"network", "the network, which seems to be down"},
        {"max-pages", "its budget of pages, which is spent (--max-pages)"},
        {"max-bytes", "its budget of bytes, which is spent (--max-bytes)"},
        {"paused", "a pause (tiptoe resume)"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(limit, rows[i][0]) == 0)
            return rows[i][1];
    return NULL;
}

static json_t *own_skips(view *v)
{
    slot_counts *slots = mem_zeroed(SLOT_COUNT * sizeof *slots);
    url_totals own = v->state.totals;
    slot_counts_get(v->txn, slots);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        for (skip_reason reason = 0; !slots_have(&v->own, slot) && reason < SKIP_COUNT; reason++)
            own.skipped[reason] -= slots[slot].skipped[reason];
    json_t *totals = totals_to_json(&own), *skipped = json_incref(json_object_get(totals, "skipped"));
    json_decref(totals);
    free(slots);
    return skipped;
}

json_t *status_totals(view *v)
{
    const crawl_state *state = &v->state;
    json_t *status = json_object(), *errors = json_object();
    json_t *live = v->is_running ? txn_get_json(v->txn, TABLE_META, SPAN("live")) : NULL;
    json_put_text(status, "state", state->finished ? "finished" : v->is_running ? "running" : "stopped");
    json_object_update_new(status, totals_to_json(&state->totals));
    json_put_int(status, "in_flight", json_get_int(live, "in_flight"));
    json_put_int(status, "in_browser", json_get_int(live, "in_browser"));
    json_put_text(status, "advice_on_shells", v->settings->renders ? "--render always" : "--render auto");
    json_put_int(status, "hosts", state->hosts);
    json_put_int(status, "requests", state->requests);
    json_put_int(status, "bytes", state->bytes);
    json_put_int(status, "disk_bytes", (int64_t)store_file_size(v->store));
    for (failure f = 0; f < FAILURE_COUNT; f++)
        if (state->troubles[f])
            json_put_int(errors, failure_name(f), state->troubles[f]);
    json_put(status, "errors", errors);
    json_put(status, "rate", json_real(json_get_real(live, "rate")));
    json_put_int(status, "bytes_per_second", json_get_int(live, "bytes_per_second"));
    json_put(status, "paused", json_boolean(v->settings->paused));
    json_put(status, "assets", json_boolean(v->settings->assets));
    const char *budget = state->totals.queued ? view_spent_budget(v) : NULL;
    const char *limit = live && v->settings->paused ? "paused"
                        : live && budget            ? budget
                                                    : json_get_text(live, "limited_by");
    json_put(status, "spent_budget", json_text_or_null(span_of(budget)));
    json_put(status, "limited_by", json_text_or_null(span_of(limit)));
    json_put(status, "limit", json_text_or_null(span_of(describe_limit(limit))));
    json_put(status, "alerts", alerts_status(v));
    /* A node's own counts include what it has heard of other nodes' work, so the cluster's stand in their
     * place. */
    json_t *cluster = txn_get_json(v->txn, TABLE_META, SPAN("cluster"));
    if (cluster) {
        json_object_update_new(status, cluster);
        json_put(status, "skipped", own_skips(v));
    }
    json_decref(live);
    return status;
}

/* Those whose hosts still have a queue. */
static json_t *list_suspects(view *v)
{
    json_t *stored = txn_get_json(v->txn, TABLE_META, SPAN("suspects")), *list = json_array(), *suspect;
    const char *pattern;
    json_object_foreach (stored, pattern, suspect) {
        url u;
        host_record h = {0};
        json_put_text(suspect, "pattern", pattern);
        if (url_view(json_span(json_object_get(suspect, "url")), &u) && view_owns(v, host_id_of(u.host)) &&
            host_record_get(v->txn, host_id_of(u.host), &h) && host_queued(&h))
            json_array_append(list, suspect);
        host_record_free(&h);
    }
    json_decref(stored);
    return list;
}

typedef struct {
    host_ranking busiest, parked;
    int64_t parked_hosts, parked_urls, past_budget, robots_to_fetch;
    const char *budget;
    usec needed;
    int64_t *by_address; /* Queued URLs, by a hash of their host's address. */
    buf obstacle;
} host_survey;

static void survey_host(view *v, host_survey *s, const host_record *h)
{
    int64_t queued = (int64_t)host_queued(h);
    s->obstacle.len = 0;
    if (host_add_obstacle(v, h, &s->obstacle)) {
        host_settings own = settings_for_host(v->settings, span_of(h->name));
        const char *budget = budget_spent_on_host(v->txn, v->settings, h, &own);
        s->parked_hosts++;
        s->parked_urls += queued;
        s->past_budget += budget ? queued : 0;
        s->budget = budget ? budget : s->budget;
        ranking_offer(&s->parked, h->name, queued);
    } else if (queued && h->due.time != NEVER) { /* That is past the crawl's budget. */
        int64_t *shared = &s->by_address[hash_of(address_span(&h->address), 0) % ADDRESS_BUCKETS];
        bool lacks_robots = !host_origin(h, 0)->robots_at;
        *shared += address_is_set(&h->address) ? queued + lacks_robots : 0;
        s->robots_to_fetch += lacks_robots;
        s->needed = MAX(s->needed,
                        MAX(host_time_needed(v, h),
                            (usec)MIN((double)*shared * (double)v->settings->address_delay, (double)NEVER)));
        ranking_offer(&s->busiest, h->name, queued);
    }
}

json_t *status_full(view *v)
{
    json_t *status = status_totals(v);
    host_survey s = {
        {LISTED_HOSTS}, {LISTED_HOSTS}, .by_address = mem_zeroed(ADDRESS_BUCKETS * sizeof(int64_t))};
    host_record h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         v->state.totals.queued && view_scan(v, &hosts) && host_record_decode(hosts.value, &h);
         host_record_free(&h))
        if (view_owns(v, wire_fixed_at(scan_key(&hosts), 0, 8)))
            survey_host(v, &s, &h);
    buf_free(&s.obstacle);
    free(s.by_address);
    /* The longest queue of a host or an address sets a floor. So does the present rate, where something else
     * is the limit. */
    double rate = json_get_real(status, "rate");
    int64_t requests = v->state.totals.queued - s.parked_urls + s.robots_to_fetch;
    if (rate > 0)
        s.needed = MAX(s.needed, (usec)((double)requests / rate * (double)SECOND));
    json_put(status, "time_needed",
             json_integer(v->settings->paused || view_spent_budget(v) ? 0 : s.needed / SECOND));
    json_put_int(status, "parked_hosts", s.parked_hosts);
    json_put_int(status, "parked_urls", s.parked_urls);
    json_put_int(status, "past_host_budget", s.past_budget);
    json_put(status, "host_budget", json_text_or_null(span_of(s.budget)));
    json_put(status, "busiest", ranking_finish(&s.busiest, v));
    json_put(status, "parked", ranking_finish(&s.parked, v));
    json_put(status, "suspects", list_suspects(v));
    return status;
}

static void add_counts(json_t *to, const json_t *from)
{
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)from, name, count)
        json_put_int(to, name, json_get_int(to, name) + json_integer_value(count));
}

void status_merge(json_t *status, const json_t *own)
{
    static const char *const sums[] = {"duplicates",       "in_flight",        "requests",     "bytes",
                                       "disk_bytes",       "bytes_per_second", "parked_hosts", "parked_urls",
                                       "past_host_budget", "in_browser"};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        json_put_int(status, sums[i], json_get_int(status, sums[i]) + json_get_int(own, sums[i]));
    json_array_extend(json_object_get(status, "suspects"), json_object_get(own, "suspects"));
    json_put(status, "rate", json_real(json_get_real(status, "rate") + json_get_real(own, "rate")));
    add_counts(json_child(status, "skipped"), json_object_get(own, "skipped"));
    add_counts(json_child(status, "errors"), json_object_get(own, "errors"));
    host_lists_merge(json_object_get(status, "busiest"), json_object_get(own, "busiest"), LISTED_HOSTS);
    host_lists_merge(json_object_get(status, "parked"), json_object_get(own, "parked"), LISTED_HOSTS);
    if (own && json_get_int(own, "time_needed") >= json_get_int(status, "time_needed")) {
        static const char *const of_slowest[] = {"time_needed", "limited_by", "limit", "paused",
                                                 "spent_budget"};
        for (size_t i = 0; i < COUNT_OF(of_slowest); i++)
            json_object_set(status, of_slowest[i], json_object_get(own, of_slowest[i]));
    }
}
