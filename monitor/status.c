#include "monitor/status.h"

#include "monitor/hosts.h"

#define LISTED_HOSTS 10

static json_t *alerts_status(view *v)
{
    json_t *state = txn_get_json(v->txn, TABLE_META, SPAN("alerts")), *list = json_array(), *channel;
    const char *name;
    json_object_foreach (json_object_get(state, "channels"), name, channel)
        json_array_append_new(
            list,
            json_pack("{sssIso}", "channel", name, "queued", json_get_int(channel, "queued"), "last_error",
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
        {"servers", "the time that servers take to answer"},
        {"bandwidth", "the cap on bandwidth (--bandwidth)"},
        {"cpu", "the processor (--threads)"},
        {"disk", "the time that the disk takes to sync"},
        {"network", "the network, which seems to be down"},
        {"paused", "a pause (tiptoe resume)"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(limit, rows[i][0]) == 0)
            return rows[i][1];
    return NULL;
}

json_t *status_totals(view *v)
{
    const crawl_state *state = &v->state;
    json_t *status = json_object(), *errors = json_object();
    json_t *live = v->is_running ? txn_get_json(v->txn, TABLE_META, SPAN("live")) : NULL;
    json_put_text(status, "state", state->finished ? "finished" : v->is_running ? "running" : "stopped");
    json_object_update_new(status, totals_to_json(&state->totals));
    json_put_int(status, "in_flight", json_get_int(live, "in_flight"));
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
    const char *limit = live && v->settings->paused ? "paused" : json_get_text(live, "limited_by");
    json_put(status, "limited_by", json_text_or_null(span_of(limit)));
    json_put(status, "limit", json_text_or_null(span_of(describe_limit(limit))));
    json_put(status, "alerts", alerts_status(v));
    /* A node's own counts include what it has heard of other nodes' work, so the cluster's stand in their
     * place. */
    json_t *cluster = txn_get_json(v->txn, TABLE_META, SPAN("cluster"));
    if (cluster)
        json_object_update_new(status, cluster);
    json_decref(live);
    return status;
}

json_t *status_full(view *v)
{
    json_t *status = status_totals(v);
    host_ranking busiest = {.most = LISTED_HOSTS}, parked = {.most = LISTED_HOSTS};
    int64_t parked_hosts = 0, parked_urls = 0, past_budget = 0;
    usec needed = 0;
    buf obstacle = {0};
    host_record h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         v->state.totals.queued && view_scan(v, &hosts) && host_record_decode(hosts.value, &h);
         obstacle.len = 0) {
        host_id id = wire_fixed_at(scan_key(&hosts), 0, 8);
        int64_t queued = (int64_t)host_queued(&h);
        if (host_add_obstacle(v, &h, &obstacle)) {
            parked_hosts++;
            parked_urls += queued;
            past_budget +=
                (int64_t)h.pages >= settings_for_host(v->settings, span_of(h.name)).max_pages ? queued : 0;
            ranking_offer(&parked, id, queued);
        } else if (queued && h.due.time != NEVER) { /* That is another node's, or past a budget. */
            needed = MAX(needed, host_time_needed(v, &h));
            ranking_offer(&busiest, id, queued);
        }
        host_record_free(&h);
    }
    buf_free(&obstacle);
    /* The longest queue sets a floor. So does the present rate, where something else is the limit. */
    double rate = json_get_real(status, "rate");
    if (rate > 0)
        needed = MAX(needed, (usec)((double)(v->state.totals.queued - parked_urls) / rate * (double)SECOND));
    json_put(status, "time_needed", json_integer(needed / SECOND));
    json_put_int(status, "parked_hosts", parked_hosts);
    json_put_int(status, "parked_urls", parked_urls);
    json_put_int(status, "past_host_budget", past_budget);
    json_put(status, "busiest", ranking_finish(&busiest, v));
    json_put(status, "parked", ranking_finish(&parked, v));
    return status;
}

static void add_counts(json_t *to, const json_t *from)
{
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)from, name, count)
        json_put_int(to, name, json_get_int(to, name) + json_integer_value(count));
}

static void merge_ranked(json_t *to, const json_t *from)
{
    size_t i;
    json_t *host;
    json_array_foreach (from, i, host) {
        size_t at = 0;
        while (at < json_array_size(to) &&
               json_get_int(json_array_get(to, at), "queued") >= json_get_int(host, "queued"))
            at++;
        json_array_insert(to, at, host);
        json_array_remove(to, LISTED_HOSTS);
    }
}

void status_merge(json_t *status, const json_t *own)
{
    static const char *const sums[] = {"duplicates",   "in_flight",   "requests",
                                       "bytes",        "disk_bytes",  "bytes_per_second",
                                       "parked_hosts", "parked_urls", "past_host_budget"};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        json_put_int(status, sums[i], json_get_int(status, sums[i]) + json_get_int(own, sums[i]));
    json_put(status, "rate", json_real(json_get_real(status, "rate") + json_get_real(own, "rate")));
    add_counts(json_child(status, "skipped"), json_object_get(own, "skipped"));
    add_counts(json_child(status, "errors"), json_object_get(own, "errors"));
    merge_ranked(json_object_get(status, "busiest"), json_object_get(own, "busiest"));
    merge_ranked(json_object_get(status, "parked"), json_object_get(own, "parked"));
    if (own && json_get_int(own, "time_needed") >= json_get_int(status, "time_needed")) {
        static const char *const of_slowest[] = {"time_needed", "limited_by", "limit", "paused"};
        for (size_t i = 0; i < COUNT_OF(of_slowest); i++)
            json_object_set(status, of_slowest[i], json_object_get(own, of_slowest[i]));
    }
}
