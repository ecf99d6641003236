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
    json_put(status, "limited_by",
             json_text_or_null(
                 span_of(live && v->settings->paused ? "paused" : json_get_text(live, "limited_by"))));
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
    int64_t parked_hosts = 0, parked_urls = 0;
    usec needed = 0;
    buf obstacle = {0};
    host_record h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         v->state.totals.queued && scan_next(v->txn, &hosts) && host_record_decode(hosts.value, &h);
         obstacle.len = 0) {
        host_id id = wire_fixed_at(scan_key(&hosts), 0, 8);
        int64_t queued = (int64_t)host_queued(&h);
        if (host_add_obstacle(v, &h, &obstacle)) {
            parked_hosts++;
            parked_urls += queued;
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
    json_put(status, "busiest", ranking_finish(&busiest, v));
    json_put(status, "parked", ranking_finish(&parked, v));
    return status;
}
