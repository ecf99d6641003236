#include "notify/queues.h"

#include "base/log.h"
#include "notify/sender.h"

#define LAST_PATIENCE (30 * SECOND)
#define FEED_CHANNEL "--publish"

typedef struct {
    const char *name;
    sender *sender;
    uint64_t failures_at_end;
} outlet;

static void add_to(json_t *object, const char *name, int64_t amount)
{
    json_put_int(object, name, json_get_int(object, name) + amount);
}

static json_t *channel_state(alert_queues *q, const char *name)
{
    return json_child(json_child(q->state, "channels"), name);
}

static void store_state(alert_queues *q)
{
    if (json_equal(q->state, q->stored_state))
        return;
    txn_put_json(frontier_txn(q->frontier), TABLE_META, SPAN("alerts"), q->state);
    json_decref(q->stored_state);
    q->stored_state = json_deep_copy(q->state);
}

static bool add_outlet(alert_queues *q, const char *name, sender *s)
{
    outlet o = {name, s};
    if (s)
        BUF_PUSH(&q->outlets, o);
    channel_state(q, name);
    return s;
}

/* Alerts that are set aside lie under the channel's number with its last bit turned. */
static void move_alert(alert_queues *q, const char *channel, span from, bool sets_aside)
{
    txn *t = frontier_txn(q->frontier);
    char to[ALERT_KEY_BYTES];
    memcpy(to, from.ptr, sizeof to);
    to[7] ^= 1;
    json_t *alert = txn_get_json(t, TABLE_ALERTS, from);
    if (!alert)
        return;
    txn_put_json(t, TABLE_ALERTS, (span){to, sizeof to}, alert);
    txn_delete(t, TABLE_ALERTS, from);
    add_to(channel_state(q, channel), "set_aside", sets_aside ? 1 : -1);
    add_to(channel_state(q, channel), "queued", sets_aside ? -1 : 1);
    json_decref(alert);
}

/* The channel may have been mended since. */
static void take_up_again(alert_queues *q, const char *channel)
{
    char aside[ALERT_KEY_BYTES];
    alert_key(aside, channel, 0);
    aside[7] ^= 1;
    for (scan rows = scan_prefix(TABLE_ALERTS, (span){aside, 8});
         scan_next(frontier_txn(q->frontier), &rows);)
        move_alert(q, channel, scan_key(&rows), false);
    /* A repair may have dropped some. */
    int64_t count = 0;
    aside[7] ^= 1;
    for (scan rows = scan_prefix(TABLE_ALERTS, (span){aside, 8});
         scan_next(frontier_txn(q->frontier), &rows);)
        count++;
    json_put_int(channel_state(q, channel), "queued", count);
    json_put_int(channel_state(q, channel), "set_aside", 0);
}

static bool start_senders(alert_queues *q, const nats_address *feed, error *err)
{
    BUF_EACH (q->config->channels, const channel_config, channel)
        take_up_again(q, channel->name);
    BUF_EACH (q->config->channels, const channel_config, channel)
        if (!add_outlet(q, channel->name, sender_for_channel(q->store, channel, err)))
            return false;
    return !feed->urls || add_outlet(q, FEED_CHANNEL,
                                     sender_for_feed(q->store, feed, q->id,
                                                     (uint64_t)json_get_int(q->state, "published"), err));
}

bool queues_open(alert_queues *q, const nats_address *feed, error *err)
{
    q->state = txn_get_json(frontier_txn(q->frontier), TABLE_META, SPAN("alerts"));
    if (!q->state)
        q->state =
            json_pack("{so}", "id", json_sprintf("%012llx", (unsigned long long)(random_number() >> 16)));
    span_store(json_span(json_object_get(q->state, "id")), q->id, sizeof q->id);
    if (!q->config->channels.len && !feed->urls && json_object_get(q->state, "channels"))
        say("this crawl has had alerts or --publish. They are not stored, so this run sends none; see "
            "--config");
    return start_senders(q, feed, err);
}

void queues_close(alert_queues *q)
{
    BUF_EACH (q->outlets, outlet, o)
        sender_stop(o->sender);
    buf_free(&q->outlets);
    json_decref(q->state);
    json_decref(q->stored_state);
}

uint64_t queues_next_number(alert_queues *q)
{
    add_to(q->state, "last", 1);
    return (uint64_t)json_get_int(q->state, "last");
}

void queues_add(alert_queues *q, const char *channel, uint64_t number, const json_t *alert)
{
    char key[ALERT_KEY_BYTES];
    alert_key(key, channel, number);
    txn_put_json(frontier_txn(q->frontier), TABLE_ALERTS, (span){key, sizeof key}, alert);
    add_to(channel_state(q, channel), "queued", 1);
}

static void set_refused_aside(alert_queues *q, const outlet *o, const sender_state *sent)
{
    buf refused = {0};
    char key[ALERT_KEY_BYTES];
    json_t *state = channel_state(q, o->name);
    sender_take_refused(o->sender, &refused);
    BUF_EACH (refused, const uint64_t, number) {
        alert_key(key, o->name, *number);
        move_alert(q, o->name, (span){key, sizeof key}, true);
    }
    if (sent->last_refusal.text[0] &&
        strcmp(sent->last_refusal.text, json_get_text(state, "last_refusal")) != 0)
        say("the channel %s: %s%s", o->name, sent->last_refusal.text,
            refused.len ? ". What it did not take is set aside until the next run" : "");
    json_put_text(state, "last_refusal", sent->last_refusal.text);
    buf_free(&refused);
}

static void settle_outlet(alert_queues *q, const outlet *o)
{
    txn *t = frontier_txn(q->frontier);
    sender_state sent = sender_get_state(o->sender);
    json_t *state = channel_state(q, o->name);
    json_put_text(state, "last_error", sent.last_error.text);
    if (strcmp(o->name, FEED_CHANNEL) == 0) {
        json_put_int(q->state, "published", (int64_t)sent.done);
        json_put_int(state, "queued", (int64_t)(txn_last_number(t, TABLE_LOG) - sent.done));
        return;
    }
    char first[ALERT_KEY_BYTES];
    set_refused_aside(q, o, &sent);
    alert_key(first, o->name, 0);
    for (scan rows = scan_from(TABLE_ALERTS, (span){first, sizeof first}, 8);
         scan_next(t, &rows) && wire_fixed_at(scan_key(&rows), 8, 8) <= sent.done;) {
        txn_delete(t, TABLE_ALERTS, scan_key(&rows));
        add_to(state, "queued", -1);
    }
}

void queues_step(alert_queues *q)
{
    BUF_EACH (q->outlets, const outlet, o)
        settle_outlet(q, o);
    store_state(q);
}

void queues_committed(alert_queues *q)
{
    BUF_EACH (q->outlets, const outlet, o)
        if (json_get_int(channel_state(q, o->name), "queued"))
            sender_ring(o->sender);
}

bool queues_are_busy(alert_queues *q, bool is_busy)
{
    bool is_first = !q->ends_at;
    q->ends_at = is_first ? frontier_now(q->frontier) + LAST_PATIENCE : q->ends_at;
    BUF_EACH (q->outlets, outlet, o) {
        uint64_t failures = sender_get_state(o->sender).attempts_failed;
        if (is_first) {
            o->failures_at_end = failures;
            sender_hurry(o->sender);
        }
        is_busy |= json_get_int(channel_state(q, o->name), "queued") && failures == o->failures_at_end;
    }
    if (is_busy && frontier_now(q->frontier) < q->ends_at)
        return true;
    BUF_EACH (q->outlets, const outlet, o)
        if (json_get_int(channel_state(q, o->name), "queued"))
            say("%lld alerts for %s could not be sent (%s). They are kept for the next run",
                json_get_int(channel_state(q, o->name), "queued"), o->name,
                sender_get_state(o->sender).last_error.text);
    return false;
}
