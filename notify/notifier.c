#include "notify/notifier.h"

#include "base/log.h"
#include "notify/deliver.h"
#include "notify/sender.h"
#include "parser/content_types.h"
#include "storage/bodies.h"
#include "url/host.h"

#include <curl/curl.h>

#define FETCHES_A_STEP 20000
#define LAST_PATIENCE (30 * SECOND)
#define LEAST_REQUESTS_FOR_A_RATE 20
#define LEAST_TIME_FOR_A_RATE (2 * SECOND)
#define MOST_TITLE_BYTES 300
#define FEED_CHANNEL "--publish"

typedef struct {
    const char *name;
    sender *sender;
    uint64_t failures_at_end;
} outlet;

struct notifier {
    store *store;
    frontier *frontier;
    const char *node;
    alert_config config;
    buf outlets, raised; /* The latter: for each rule, a bool for each event whose condition holds now. */
    json_t *state, *stored_state;
    char id[20];
    bool watches_pages;
    usec progress_at, rate_since, ends_at;
    int64_t bytes, requests, troubles;
};

static void add_to(json_t *object, const char *name, int64_t amount)
{
    json_put_int(object, name, json_get_int(object, name) + amount);
}

static json_t *channel_state(notifier *n, const char *name)
{
    return json_child(json_child(n->state, "channels"), name);
}

static void store_state(notifier *n)
{
    if (json_equal(n->state, n->stored_state))
        return;
    txn_put_json(frontier_txn(n->frontier), TABLE_META, SPAN("alerts"), n->state);
    json_decref(n->stored_state);
    n->stored_state = json_deep_copy(n->state);
}

static bool add_outlet(notifier *n, const char *name, sender *s)
{
    outlet o = {name, s};
    if (s)
        BUF_PUSH(&n->outlets, o);
    channel_state(n, name);
    return s;
}

/* Alerts that are set aside lie under the channel's number with its last bit turned. */
static void move_alert(notifier *n, const char *channel, span from, bool sets_aside)
{
    txn *t = frontier_txn(n->frontier);
    char to[ALERT_KEY_BYTES];
    memcpy(to, from.ptr, sizeof to);
    to[7] ^= 1;
    json_t *alert = txn_get_json(t, TABLE_ALERTS, from);
    if (!alert)
        return;
    txn_put_json(t, TABLE_ALERTS, (span){to, sizeof to}, alert);
    txn_delete(t, TABLE_ALERTS, from);
    add_to(channel_state(n, channel), "set_aside", sets_aside ? 1 : -1);
    add_to(channel_state(n, channel), "queued", sets_aside ? -1 : 1);
    json_decref(alert);
}

/* The channel may have been mended since. */
static void take_up_again(notifier *n, const char *channel)
{
    char aside[ALERT_KEY_BYTES];
    alert_key(aside, channel, 0);
    aside[7] ^= 1;
    for (scan rows = scan_prefix(TABLE_ALERTS, (span){aside, 8});
         scan_next(frontier_txn(n->frontier), &rows);)
        move_alert(n, channel, scan_key(&rows), false);
    /* A repair may have dropped some. */
    int64_t count = 0;
    aside[7] ^= 1;
    for (scan rows = scan_prefix(TABLE_ALERTS, (span){aside, 8});
         scan_next(frontier_txn(n->frontier), &rows);)
        count++;
    json_put_int(channel_state(n, channel), "queued", count);
    json_put_int(channel_state(n, channel), "set_aside", 0);
}

static bool start_senders(notifier *n, const nats_address *feed, error *err)
{
    BUF_EACH (n->config.channels, const channel_config, channel)
        take_up_again(n, channel->name);
    BUF_EACH (n->config.channels, const channel_config, channel)
        if (!add_outlet(n, channel->name, sender_for_channel(n->store, channel, err)))
            return false;
    return !feed->urls || add_outlet(n, FEED_CHANNEL,
                                     sender_for_feed(n->store, feed, n->id,
                                                     (uint64_t)json_get_int(n->state, "published"), err));
}

notifier *notifier_start(store *s, frontier *f, const char *node, const json_t *given,
                         const nats_address *feed, error *err)
{
    notifier *n = mem_zeroed(sizeof *n);
    *n = (notifier){s, f, node, .state = txn_get_json(frontier_txn(f), TABLE_META, SPAN("alerts")),
                    .progress_at = frontier_now(f)};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    if (!n->state)
        n->state =
            json_pack("{so}", "id", json_sprintf("%012llx", (unsigned long long)(random_number() >> 16)));
    span_store(json_span(json_object_get(n->state, "id")), n->id, sizeof n->id);
    if (!alert_config_read(&n->config, given, err) || !start_senders(n, feed, err)) {
        notifier_stop(n);
        return NULL;
    }
    BUF_EACH (n->config.rules, const alert_rule, rule)
        for (alert_kind kind = ALERT_NEW; kind <= ALERT_GONE; kind++)
            n->watches_pages |= rule->events[kind];
    buf_add_zeros(&n->raised, BUF_COUNT(n->config.rules, alert_rule) * ALERT_COUNT);
    /* Rules begin with the present. After that they miss nothing, even of runs that lacked the file. */
    if (n->watches_pages && !json_object_get(n->state, "cursor"))
        json_put_int(n->state, "cursor", (int64_t)txn_last_number(frontier_txn(f), TABLE_LOG));
    if (!n->outlets.len && json_object_get(n->state, "channels"))
        say("this crawl has had alerts or --publish. They are not stored, so this run sends none; see "
            "--config");
    return n;
}

void notifier_stop(notifier *n)
{
    if (!n)
        return;
    BUF_EACH (n->outlets, outlet, o)
        sender_stop(o->sender);
    alert_config_free(&n->config);
    buf_free(&n->outlets);
    buf_free(&n->raised);
    json_decref(n->state);
    json_decref(n->stored_state);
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
    add_to(n->state, "last", 1);
    uint64_t number = (uint64_t)json_get_int(n->state, "last");
    char id[48], key[ALERT_KEY_BYTES];
    snprintf(id, sizeof id, "%s-%llu", n->id, (unsigned long long)number);
    json_t *alert = make_alert(n, rule, kind, about, id);
    BUF_EACH (n->config.channels, const channel_config, channel) {
        if (rule_uses(rule, channel->name)) {
            alert_key(key, channel->name, number);
            txn_put_json(frontier_txn(n->frontier), TABLE_ALERTS, (span){key, sizeof key}, alert);
            add_to(channel_state(n, channel->name), "queued", 1);
        }
    }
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
                                  (uint64_t)json_get_int(n->state, "cursor")
                            : 0;
}

static void watch_pages_and_parkings(notifier *n)
{
    uint64_t cursor = (uint64_t)json_get_int(n->state, "cursor"),
             count = MIN(pages_unwatched(n), FETCHES_A_STEP);
    for (uint64_t i = 1; i <= count; i++)
        watch_page(n, cursor + i);
    if (count)
        add_to(n->state, "cursor", (int64_t)count);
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

static void set_refused_aside(notifier *n, const outlet *o, const sender_state *sent)
{
    buf refused = {0};
    char key[ALERT_KEY_BYTES];
    json_t *state = channel_state(n, o->name);
    sender_take_refused(o->sender, &refused);
    BUF_EACH (refused, const uint64_t, number) {
        alert_key(key, o->name, *number);
        move_alert(n, o->name, (span){key, sizeof key}, true);
    }
    if (sent->last_refusal.text[0] &&
        strcmp(sent->last_refusal.text, json_get_text(state, "last_refusal")) != 0)
        say("the channel %s: %s%s", o->name, sent->last_refusal.text,
            refused.len ? ". What it did not take is set aside until the next run" : "");
    json_put_text(state, "last_refusal", sent->last_refusal.text);
    buf_free(&refused);
}

static void settle_outlet(notifier *n, const outlet *o)
{
    txn *t = frontier_txn(n->frontier);
    sender_state sent = sender_get_state(o->sender);
    json_t *state = channel_state(n, o->name);
    json_put_text(state, "last_error", sent.last_error.text);
    if (strcmp(o->name, FEED_CHANNEL) == 0) {
        json_put_int(n->state, "published", (int64_t)sent.done);
        json_put_int(state, "queued", (int64_t)(txn_last_number(t, TABLE_LOG) - sent.done));
        return;
    }
    char first[ALERT_KEY_BYTES];
    set_refused_aside(n, o, &sent);
    alert_key(first, o->name, 0);
    for (scan rows = scan_from(TABLE_ALERTS, (span){first, sizeof first}, 8);
         scan_next(t, &rows) && wire_fixed_at(scan_key(&rows), 8, 8) <= sent.done;) {
        txn_delete(t, TABLE_ALERTS, scan_key(&rows));
        add_to(state, "queued", -1);
    }
}

void notifier_step(notifier *n)
{
    watch_pages_and_parkings(n);
    if (!n->outlets.len)
        return;
    watch_conditions(n);
    BUF_EACH (n->outlets, const outlet, o)
        settle_outlet(n, o);
    store_state(n);
}

void notifier_committed(notifier *n)
{
    BUF_EACH (n->outlets, const outlet, o)
        if (json_get_int(channel_state(n, o->name), "queued"))
            sender_ring(o->sender);
}

bool notifier_is_busy(notifier *n)
{
    bool is_first = !n->ends_at, is_busy = pages_unwatched(n);
    n->ends_at = is_first ? frontier_now(n->frontier) + LAST_PATIENCE : n->ends_at;
    BUF_EACH (n->outlets, outlet, o) {
        uint64_t failures = sender_get_state(o->sender).attempts_failed;
        if (is_first) {
            o->failures_at_end = failures;
            sender_hurry(o->sender);
        }
        is_busy |= json_get_int(channel_state(n, o->name), "queued") && failures == o->failures_at_end;
    }
    if (is_busy && frontier_now(n->frontier) < n->ends_at)
        return true;
    BUF_EACH (n->outlets, const outlet, o)
        if (json_get_int(channel_state(n, o->name), "queued"))
            say("%lld alerts for %s could not be sent (%s). They are kept for the next run",
                json_get_int(channel_state(n, o->name), "queued"), o->name,
                sender_get_state(o->sender).last_error.text);
    return false;
}

void notifier_send_failure(notifier *n, const char *detail)
{
    char id[48];
    snprintf(id, sizeof id, "%s-failed-%lld", n->id, (long long)(clock_wall() / SECOND));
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
