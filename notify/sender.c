#include "notify/sender.h"

#include "base/thread.h"
#include "monitor/changes.h"
#include "notify/deliver.h"
#include "notify/publisher.h"

#define ALERTS_A_DIGEST 500
#define PATIENCE_WITH_A_RECIPIENT 11 /* Tries: about 20 minutes, which outlasts greylisting. */
#define EVENTS_AT_ONCE 500
#define LONGEST_BACKOFF (5 * MINUTE)

struct sender {
    store *store;
    const channel_config *channel; /* NULL for the feed. */
    json_t *digest;                /* It is tried again as it is, so that its id stays the same. */
    buf numbers;                   /* Of its alerts. */
    /* After a refusal, smaller digests follow at once, until all up to `suspect_end` is taken or set aside.
     */
    size_t most, deferrals;
    uint64_t suspect_end;

    publisher publisher;

    pthread_t thread;
    alarm_clock alarm;
    atomic_bool is_cancelled, is_hurried;
    pthread_mutex_t lock;
    sender_state state;
    buf refused; /* Of uint64_t. */
};

void alert_key(char *key, const char *channel, uint64_t number)
{
    wire_set_fixed(key, hash_of(span_of(channel), 0), 8);
    wire_set_fixed(key + 8, number, 8);
}

static bool gather_digest(sender *s, uint64_t after, error *err)
{
    char from[ALERT_KEY_BYTES];
    alert_key(from, s->channel->name, after + 1);
    txn *t = txn_read(s->store);
    s->numbers.len = 0;
    for (scan rows = scan_from(TABLE_ALERTS, (span){from, sizeof from}, 8);
         json_array_size(s->digest) < s->most && scan_next(t, &rows);) {
        uint64_t number = wire_fixed_at(scan_key(&rows), 8, 8);
        json_array_append_new(s->digest, json_read(rows.value));
        BUF_PUSH(&s->numbers, number);
    }
    return txn_commit(t, err);
}

static bool send_alerts(sender *s, sender_state *state)
{
    if (!json_array_size(s->digest) && !gather_digest(s, state->done, &state->last_error))
        return false;
    size_t count = json_array_size(s->digest);
    if (!count)
        return true;
    delivery outcome = deliver(s->channel, s->digest, s->deferrals < PATIENCE_WITH_A_RECIPIENT,
                               &s->is_cancelled, &state->last_error);
    s->deferrals = outcome == DEFERRED ? s->deferrals + 1 : 0;
    if (outcome == DEFERRED)
        return false;
    json_array_clear(s->digest);
    uint64_t end = BUF_ITEMS(s->numbers, uint64_t)[BUF_COUNT(s->numbers, uint64_t) - 1];
    if (outcome == REFUSED && count > 1) {
        s->most = count / 2;
        s->suspect_end = MAX(s->suspect_end, end);
        return true;
    }
    state->done = end;
    state->last_refusal = outcome == DELIVERED ? state->last_refusal : state->last_error;
    s->most = end >= s->suspect_end ? ALERTS_A_DIGEST
              : outcome < DEFERRED  ? MIN(2 * s->most, ALERTS_A_DIGEST)
                                    : s->most;
    pthread_mutex_lock(&s->lock);
    buf_add(&s->refused, outcome > DEFERRED ? buf_span(&s->numbers) : SPAN(""));
    pthread_mutex_unlock(&s->lock);
    return true;
}

static bool send_events(sender *s, sender_state *state)
{
    error *err = &state->last_error;
    view v;
    if (!view_open(&v, s->store, err))
        return false;
    query *everything = query_new(NULL, err);
    json_t *page = changes_after(&v, everything, state->done, EVENTS_AT_ONCE);
    const json_t *events = json_object_get(page, "events");
    bool ok = view_close(&v, err) && (!json_array_size(events) || publisher_send(&s->publisher, events, err));
    if (ok)
        state->done = (uint64_t)json_get_int(page, "cursor");
    json_decref(page);
    query_free(everything);
    return ok;
}

static void *run(void *context)
{
    sender *s = context;
    usec not_before = 0, backoff = 0;
    bool was_hurried = false;
    /* A channel begins when it is rung, since the writer's first commit may put older alerts in its way. */
    for (usec wake_at = s->channel ? NEVER : 0; alarm_wait(&s->alarm, 0, wake_at);) {
        bool is_hurried = s->is_hurried, waives = is_hurried && (!was_hurried || !backoff);
        was_hurried = is_hurried;
        wake_at = not_before;
        if (!waives && clock_steady() < not_before)
            continue;
        sender_state state = sender_get_state(s);
        uint64_t before = state.done;
        bool ok = (s->channel ? send_alerts : send_events)(s, &state);
        backoff = ok ? 0 : MIN(MAX(2 * backoff, SECOND), LONGEST_BACKOFF);
        bool is_sorting_out = state.done < s->suspect_end;
        if (!ok || state.done != before)
            not_before = clock_steady() + (ok && s->channel && !is_sorting_out ? s->channel->every : backoff);
        wake_at = !ok ? not_before : state.done != before || is_sorting_out ? 0 : NEVER;
        state.attempts_failed += !ok;
        if (ok)
            state.last_error.text[0] = '\0';
        pthread_mutex_lock(&s->lock);
        s->state = state;
        pthread_mutex_unlock(&s->lock);
    }
    return NULL;
}

static sender *start(sender *s, error *err)
{
    s->digest = json_array();
    s->most = ALERTS_A_DIGEST;
    pthread_mutex_init(&s->lock, NULL);
    alarm_init(&s->alarm);
    if (thread_start(&s->thread, "alerts", run, s, err))
        return s;
    json_decref(s->digest);
    free(s);
    return NULL;
}

sender *sender_for_channel(store *st, const channel_config *channel, error *err)
{
    sender *s = mem_zeroed(sizeof *s);
    s->store = st;
    s->channel = channel;
    return start(s, err);
}

sender *sender_for_feed(store *st, const nats_address *address, const char *crawl_id, uint64_t done,
                        error *err)
{
    sender *s = mem_zeroed(sizeof *s);
    s->store = st;
    s->publisher = (publisher){*address, crawl_id};
    s->state.done = done;
    return start(s, err);
}

void sender_stop(sender *s)
{
    s->is_cancelled = true;
    alarm_close(&s->alarm);
    pthread_join(s->thread, NULL);
    publisher_close(&s->publisher);
    json_decref(s->digest);
    buf_free(&s->numbers);
    buf_free(&s->refused);
    free(s);
}

sender_state sender_get_state(sender *s)
{
    pthread_mutex_lock(&s->lock);
    sender_state state = s->state;
    pthread_mutex_unlock(&s->lock);
    return state;
}

void sender_take_refused(sender *s, buf *numbers)
{
    pthread_mutex_lock(&s->lock);
    buf_swap(numbers, &s->refused);
    pthread_mutex_unlock(&s->lock);
}

void sender_ring(sender *s)
{
    alarm_ring(&s->alarm);
}

void sender_hurry(sender *s)
{
    s->is_hurried = true;
    sender_ring(s);
}
