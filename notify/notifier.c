#include "notify/notifier.h"

#include "base/log.h"
#include "notify/deliver.h"
#include "notify/queues.h"
#include "parser/content_types.h"
#include "storage/bodies.h"
#include "url/host.h"

#include <curl/curl.h>

#define FETCHES_A_STEP 20000
#define LEAST_REQUESTS_FOR_A_RATE 20
#define LEAST_TIME_FOR_A_RATE (2 * SECOND)
#define MOST_TITLE_BYTES 300

struct notifier {
    store *store;
    frontier *frontier;
    const char *node;
    alert_config config;
    alert_queues queues;
    buf raised; /* For each rule, a bool for each event whose condition holds now. */
    bool watches_pages;
    usec progress_at, rate_since;
    int64_t bytes, requests, troubles;
};

notifier *notifier_start(store *s, frontier *f, const char *node, const json_t *given,
                         const nats_address *feed, error *err)
{
    notifier *n = mem_zeroed(sizeof *n);
    *n = (notifier){s, f, node, .queues = {s, f, &n->config}, .progress_at = frontier_now(f)};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    if (!alert_config_read(&n->config, given, err) || !queues_open(&n->queues, feed, err)) {
        notifier_stop(n);
        return NULL;
    }
    BUF_EACH (n->config.rules, const alert_rule, rule)
        for (alert_kind kind = ALERT_NEW; kind <= ALERT_GONE; kind++)
            n->watches_pages |= rule->events[kind];
    buf_add_zeros(&n->raised, BUF_COUNT(n->config.rules, alert_rule) * ALERT_COUNT);
    /* Rules begin with the present. After that they miss nothing, even of runs that lacked the file. */
    if (n->watches_pages && !json_object_get(n->queues.state, "cursor"))
        json_put_int(n->queues.state, "cursor", (int64_t)txn_last_number(frontier_txn(f), TABLE_LOG));
    return n;
}

void notifier_stop(notifier *n)
{
    if (!n)
        return;
    queues_close(&n->queues);
    alert_config_free(&n->config);
    buf_free(&n->raised);
    free(n);
}

static json_t *make_alert(notifier *n, const alert_rule *rule, alert_kind kind, const json_t *about,
                          const char *id)
{
    json_t *all = json_deep_copy(about);
    json_put_text(all, "rule", rule->name);
    json_put(all, "crawl", json_text(span_after_last(span_of(store_folder(n->store)), '/')));
    json_put(all, "node", json_text_or_null(span_of(n->node)));
    return alert_make(id, alert_name(kind), rule->message, all);
}

static void enqueue(notifier *n, const alert_rule *rule, alert_kind kind, const json_t *about)
{
    uint64_t number = queues_next_number(&n->queues);
    char id[48];
    snprintf(id, sizeof id, "%s-%llu", n->queues.id, (unsigned long long)number);
    json_t *alert = make_alert(n, rule, kind, about, id);
    BUF_EACH (n->config.channels, const channel_config, channel)
        if (rule_uses(rule, channel->name))
            queues_add(&n->queues, channel->name, number, alert);
    json_decref(alert);
}

static void enqueue_detail(notifier *n, const alert_rule *rule, alert_kind kind, const char *detail)
{
    json_t *about = json_pack("{so}", "detail", json_text(span_of(detail)));
    enqueue(n, rule, kind, about);
    json_decref(about);
}

void notifier_raise(notifier *n, alert_kind kind, const char *detail)
{
    BUF_EACH (n->config.rules, const alert_rule, rule)
        if (rule->events[kind])
            enqueue_detail(n, rule, kind, detail);
}

static json_t *facts_of_page(notifier *n, uint64_t cursor, const fetch_record *stored, buf *copy)
{
    fetch_record r;
    fetch_record_encode(stored, copy); /* Reading its body may write to the store. */
    fetch_record_decode(buf_span(copy), &r);
    buf body = {0};
    facts found = {0};
    document doc;
    if (r.change != CHANGE_GONE && frontier_load_page(n->frontier, &r, &body, &doc))
        document_facts(&doc, &found);
    url_view(r.url, &doc.url);
    json_t *all = json_pack("{so so so si sI so}", "url", json_text(r.url), "detail", json_text(r.url),
                            "host", json_text(doc.url.host), "status", r.status, "cursor", (json_int_t)cursor,
                            "title", json_text(span_first(buf_span(&found.title), MOST_TITLE_BYTES)));
    facts_free(&found);
    buf_free(&body);
    return all;
}

static void watch_page(notifier *n, uint64_t cursor)
{
    static const alert_kind kinds[] = {[CHANGE_NEW] = ALERT_NEW,
                                       [CHANGE_TEXT] = ALERT_CHANGED,
                                       [CHANGE_MARKUP] = ALERT_MARKUP,
                                       [CHANGE_GONE] = ALERT_GONE};
    fetch_record r;
    json_t *page = NULL;
    buf copy = {0};
    if (!fetch_record_get(frontier_txn(n->frontier), cursor, &r) || !r.change)
        return;
    alert_kind kind = kinds[r.change];
    BUF_EACH (n->config.rules, const alert_rule, rule) {
        if (!rule->events[kind] ||
            !query_takes_url(rule->filter, page ? json_span(json_object_get(page, "url")) : r.url))
            continue;
        page = page ? page : facts_of_page(n, cursor, &r, &copy);
        enqueue(n, rule, kind, page);
    }
    json_decref(page);
    buf_free(&copy);
}

static uint64_t pages_unwatched(notifier *n)
{
    return n->watches_pages ? txn_last_number(frontier_txn(n->frontier), TABLE_LOG) -
                                  (uint64_t)json_get_int(n->queues.state, "cursor")
                            : 0;
}

static void watch_pages_and_parkings(notifier *n)
{
    uint64_t cursor = (uint64_t)json_get_int(n->queues.state, "cursor"),
             count = MIN(pages_unwatched(n), FETCHES_A_STEP);
    for (uint64_t i = 1; i <= count; i++)
        watch_page(n, cursor + i);
    if (count)
        json_put_int(n->queues.state, "cursor", (int64_t)(cursor + count));
    size_t i;
    json_t *parkings = frontier_take_parkings(n->frontier), *parking;
    json_array_foreach (parkings, i, parking)
        BUF_EACH (n->config.rules, const alert_rule, rule)
            if (rule->events[ALERT_PARKED] &&
                query_takes_site(rule->filter, json_span(json_object_get(parking, "host"))))
                enqueue(n, rule, ALERT_PARKED, parking);
    json_decref(parkings);
}

/* A condition alerts when it begins to hold, and not again until it has ceased to. */
static void watch_condition(notifier *n, const alert_rule *rule, alert_kind kind, bool holds,
                            const error *detail)
{
    bool *was =
        BUF_ITEMS(n->raised, bool) + (rule - BUF_ITEMS(n->config.rules, alert_rule)) * ALERT_COUNT + kind;
    if (rule->events[kind] && holds && !*was)
        enqueue_detail(n, rule, kind, detail->text);
    *was = holds;
}

static void watch_conditions(notifier *n)
{
    const crawl_state *state = frontier_state(n->frontier);
    usec now = frontier_now(n->frontier);
    int64_t troubles = 0;
    for (failure f = 0; f < FAILURE_COUNT; f++)
        troubles += state->troubles[f];
    if (state->bytes != n->bytes || !frontier_has_work_in_hand(n->frontier))
        n->progress_at = now;
    n->bytes = state->bytes;
    int64_t wrong = troubles - n->troubles, tried = MAX(state->requests - n->requests, wrong);
    bool has_rate =
        n->rate_since && tried >= LEAST_REQUESTS_FOR_A_RATE && now >= n->rate_since + LEAST_TIME_FOR_A_RATE;
    uint64_t size, room = store_free_bytes(n->store, &size);
    error text;
    BUF_EACH (n->config.rules, const alert_rule, rule) {
        error_set(&text, "no reply has come for %s, with %lld URLs queued",
                  format_duration(now - n->progress_at).text, (long long)state->totals.queued);
        watch_condition(n, rule, ALERT_STALLED, now >= n->progress_at + rule->after, &text);
        error_set(&text, "%s are left on the crawl's disk", format_bytes(room).text);
        watch_condition(n, rule, ALERT_DISK, room < (uint64_t)rule->below, &text);
        error_set(&text, "%lld of the last %lld requests went wrong", (long long)wrong, (long long)tried);
        if (has_rate)
            watch_condition(n, rule, ALERT_ERRORS, wrong * 100 > tried * rule->above, &text);
    }
    if (has_rate || !n->rate_since) {
        n->rate_since = now;
        n->requests = state->requests;
        n->troubles = troubles;
    }
}

void notifier_step(notifier *n)
{
    watch_pages_and_parkings(n);
    if (!n->queues.outlets.len)
        return;
    watch_conditions(n);
    queues_step(&n->queues);
}

void notifier_committed(notifier *n)
{
    queues_committed(&n->queues);
}

bool notifier_is_busy(notifier *n)
{
    return queues_are_busy(&n->queues, pages_unwatched(n));
}

void notifier_send_failure(notifier *n, const char *detail)
{
    char id[48];
    snprintf(id, sizeof id, "%s-failed-%lld", n->queues.id, (long long)(clock_wall() / SECOND));
    json_t *about = json_pack("{so}", "detail", json_text(span_of(detail)));
    BUF_EACH (n->config.rules, const alert_rule, rule) {
        json_t *alerts = json_pack("[o]", make_alert(n, rule, ALERT_FAILED, about, id));
        error err;
        BUF_EACH (n->config.channels, const channel_config, channel)
            if (rule->events[ALERT_FAILED] && rule_uses(rule, channel->name) &&
                deliver(channel, alerts, false, NULL, &err) != DELIVERED)
                say("the alert for the channel %s: %s", channel->name, err.text);
        json_decref(alerts);
    }
    json_decref(about);
}
