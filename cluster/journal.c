#include "cluster/journal.h"

#include "base/coding.h"
#include "base/log.h"
#include "base/thread.h"
#include "cluster/link.h"
#include "storage/txn.h"

#include <utlist.h>

#define TICK (100 * MILLISECOND)
#define PATIENCE (5 * SECOND)
#define BYTES_A_SENDING (4 * MIB)
#define MOST_DELIVERED_BYTES (8 * MIB)
#define MOST_RECORD_BYTES (8 * MIB) /* Of one message, unpacked. */
#define READ_AT_ONCE 32
/* A message costs NATS far more than a record does. So the more slots one sending has touched, the
 * longer the next one gathers. */
#define GAP_PER_MESSAGE (4 * MILLISECOND)
#define COMPLAIN_AFTER (10 * SECOND)

typedef struct {
    uint64_t cursor, rung; /* Read up to the first, and known to go up to the second. */
    uint64_t grant,
        reached; /* The grant that it is read under, and the last for which its end was reached. */
    bool must_probe;
} part;

struct journal {
    nats *nats;
    caller *caller;
    journal_config config;
    coder *coder;
    pthread_t thread;
    alarm_clock alarm;

    pthread_mutex_t lock; /* Of these four. */
    journal_wants orders;
    journal_news news;
    uint64_t rung[JOURNAL_PARTS];
    size_t delivered_bytes;

    part parts[JOURNAL_PARTS];
    uint64_t sent, resend_up_to, bookmark, reconnections;
    usec bookmark_time, next_sending, failing_since;
    usec no_purge_until; /* After the journal has gone back, those on their way have the old numbers. */
    unsigned next_probe;
    bool has_delivered, has_complained;
};

void delivery_free(delivery *d)
{
    buf_free(&d->records);
    free(d);
}

static void add_message(caller *c, coder *packer, unsigned slot, span records, buf *messages, buf *slots)
{
    stream_message message = {nats_subject(caller_connection(c), JOURNAL_STREAM, slot)};
    coder_zstd(packer, records, &message.data);
    BUF_PUSH(messages, message);
    BUF_PUSH(slots, slot);
}

static bool append_parts(caller *c, coder *packer, buf *parts, uint64_t *last_sequence, size_t *count,
                         error *err)
{
    buf messages = {0}, slots = {0}, bell = {0};
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        for (wire in = {buf_span(&parts[slot]), false}; wire_more(&in);) {
            const char *start = in.rest.ptr;
            wire ahead = in;
            for (wire_get_span(&ahead);
                 wire_more(&in) &&
                 (in.rest.ptr == start || (size_t)(ahead.rest.ptr - start) <= MOST_MESSAGE_BYTES);
                 wire_get_span(&ahead))
                in = ahead;
            add_message(c, packer, slot, span_between(start, in.rest.ptr), &messages, &slots);
        }
        buf_free(&parts[slot]);
    }
    *count += BUF_COUNT(slots, unsigned);
    bool ok = !messages.len ||
              stream_append(c, BUF_ITEMS(messages, stream_message), BUF_COUNT(slots, unsigned), err);
    BUF_EACH (messages, stream_message, message) {
        wire_put(&bell, BUF_ITEMS(slots, unsigned)[message - BUF_ITEMS(messages, stream_message)]);
        wire_put(&bell, message->sequence);
        *last_sequence = MAX(*last_sequence, message->sequence);
        buf_free(&message->data);
    }
    /* A bell tells the holders where to read. One that is lost only makes them late. */
    if (bell.len)
        nats_send(caller_connection(c), nats_subject(caller_connection(c), "bell", -1).text, buf_span(&bell));
    buf_free(&messages);
    buf_free(&slots);
    buf_free(&bell);
    return ok;
}

bool journal_append(caller *c, buf *parts, error *err)
{
    coder *packer = coder_new();
    bool ok = append_parts(c, packer, parts, &(uint64_t){0}, &(size_t){0}, err);
    coder_free(packer);
    return ok;
}

typedef struct {
    buf early[JOURNAL_PARTS], usual[JOURNAL_PARTS];
    uint64_t purges[JOURNAL_PARTS], last_row;
} sending;

static bool gather_rows(journal *c, sending *s, error *err)
{
    txn *t = txn_read(c->config.store);
    size_t bytes = 0;
    s->last_row = c->sent;
    for (scan rows = scan_after_number(TABLE_OUTBOX, c->sent); bytes < BYTES_A_SENDING && scan_next(t, &rows);
         bytes += rows.value.len) {
        s->last_row = wire_fixed_at(scan_key(&rows), 0, 8);
        bool is_repeat = s->last_row <= c->resend_up_to;
        for (wire in = {rows.value, false}; wire_more(&in);) {
            unsigned slot;
            entry_timing timing;
            span record = outbox_entry_get(&in, &slot, &timing);
            if (timing == ENTRY_PURGE && !is_repeat)
                s->purges[slot] = wire_get(&(wire){record, false});
            else if (timing != ENTRY_PURGE && !(timing == ENTRY_ONCE && is_repeat))
                wire_put_span(timing == ENTRY_USUAL ? &s->usual[slot] : &s->early[slot], record);
        }
    }
    return txn_commit(t, err);
}

static bool send_outbox(journal *c, const journal_wants *orders, error *err)
{
    if (c->sent >= orders->last_row ||
        (clock_steady() < c->next_sending && !orders->is_in_a_hurry && !orders->is_idle))
        return true;
    sending *s = mem_zeroed(sizeof *s);
    size_t count = 0;
    uint64_t last_sequence = 0;
    bool ok = gather_rows(c, s, err) &&
              append_parts(c->caller, c->coder, s->early, &last_sequence, &count, err) &&
              append_parts(c->caller, c->coder, s->usual, &last_sequence, &count, err);
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        if (ok && s->purges[slot] && clock_steady() >= c->no_purge_until)
            ok = stream_purge(c->caller, JOURNAL_STREAM, nats_subject(c->nats, JOURNAL_STREAM, slot),
                              s->purges[slot] + 1, err);
        buf_free(&s->early[slot]);
        buf_free(&s->usual[slot]);
    }
    if (ok)
        c->sent = s->last_row > c->sent ? s->last_row : orders->last_row;
    if (ok && last_sequence > c->bookmark) {
        c->bookmark = last_sequence;
        c->bookmark_time = 0; /* Its time shows when it is read, which it may never be. */
    }
    usec gap = MIN((usec)count * GAP_PER_MESSAGE, MIN(c->config.lease / 6, SECOND));
    c->next_sending = clock_steady() + (c->sent < orders->last_row ? 0 : gap);
    free(s);
    return ok;
}

static void deliver(journal *c, delivery *d)
{
    pthread_mutex_lock(&c->lock);
    DL_APPEND(c->news.deliveries, d);
    c->delivered_bytes += d->records.cap + sizeof *d;
    c->news.idle_at = 0;
    c->orders.is_idle = false;
    pthread_mutex_unlock(&c->lock);
    c->has_delivered = true;
}

static void take_message(journal *c, unsigned slot, const stream_message *message)
{
    part *p = &c->parts[slot];
    if (!message->sequence) {
        p->must_probe = false;
        p->rung = p->cursor;
        if (p->reached == p->grant)
            return;
        p->reached = p->grant;
    }
    delivery *d = mem_zeroed(sizeof *d);
    *d = (delivery){.slot = slot, .sequence = message->sequence, .grant = p->grant};
    if (message->sequence) {
        if (coder_decode(c->coder, SPAN("zstd"), buf_span(&message->data), MOST_RECORD_BYTES, &d->records) !=
            DECODED) {
            say("message %llu of the journal is not from tiptoe, and is passed over",
                (unsigned long long)message->sequence);
            d->records.len = 0;
        }
        d->records.cap = d->records.len + 1; /* The decoder leaves far more room than a message needs. */
        d->records.ptr = mem_resize(d->records.ptr, d->records.cap);
        p->cursor = message->sequence;
    }
    if (message->sequence && message->sequence >= c->bookmark) {
        c->bookmark = message->sequence;
        c->bookmark_time = message->time;
    }
    deliver(c, d);
}

static bool is_behind(const part *p)
{
    return p->grant && (p->must_probe || p->cursor < p->rung || p->reached != p->grant);
}

/* One message of each part that is behind. *is_done says that none is any more. */
static bool read_round(journal *c, bool *is_done, error *err)
{
    stream_message batch[READ_AT_ONCE];
    unsigned slots[READ_AT_ONCE], count = 0;
    /* Settings and scope come first, since they bear on everything else. */
    for (unsigned i = 0; i < JOURNAL_PARTS && count < READ_AT_ONCE; i++) {
        unsigned slot = (COMMON_SLOT + i) % JOURNAL_PARTS;
        if (!is_behind(&c->parts[slot]))
            continue;
        batch[count] =
            (stream_message){nats_subject(c->nats, JOURNAL_STREAM, slot), c->parts[slot].cursor + 1};
        slots[count++] = slot;
    }
    *is_done = !count;
    bool ok = !count || stream_read(c->caller, JOURNAL_STREAM, batch, count, err);
    for (unsigned i = 0; i < count; i++) {
        if (ok)
            take_message(c, slots[i], &batch[i]);
        buf_free(&batch[i].data);
    }
    return ok;
}

/* It stops when the writer has enough, and after a tick, so that the outbox gets its turn. */
static bool read_parts(journal *c, bool *is_done, error *err)
{
    bool ok = true, has_room = true;
    *is_done = false;
    for (usec until = clock_steady() + TICK; ok && !*is_done && has_room && clock_steady() < until;) {
        pthread_mutex_lock(&c->lock);
        has_room = c->delivered_bytes < MOST_DELIVERED_BYTES;
        pthread_mutex_unlock(&c->lock);
        ok = !has_room || read_round(c, is_done, err);
    }
    return ok;
}

static void probe_all(journal *c)
{
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        c->parts[slot].must_probe = true;
}

/* NATS acknowledges before it syncs. If it has lost messages, what we still have is sent again, and
 * since their numbers will be given out anew, all is read again. */
static bool check_history(journal *c, error *err)
{
    uint64_t reconnections = nats_reconnections(c->nats) + 1;
    bool has_gone_back;
    if (reconnections == c->reconnections && !c->failing_since)
        return true;
    if (!stream_has_gone_back(c->caller, JOURNAL_STREAM, c->bookmark, c->bookmark_time, &has_gone_back, err))
        return false;
    /* Without its time, a message that has taken the bookmark's number cannot be told from it. */
    if (has_gone_back || (c->reconnections && reconnections != c->reconnections && !c->bookmark_time)) {
        c->resend_up_to = MAX(c->sent, c->resend_up_to);
        c->sent = 0;
    }
    c->reconnections = reconnections;
    probe_all(c);
    if (!has_gone_back)
        return true;
    say("NATS has lost the newest part of the journal, which this node sends again");
    c->bookmark = 0;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        c->parts[slot].cursor = c->parts[slot].rung = 0;
    c->no_purge_until = clock_steady() + 5 * MINUTE;
    c->parts[COMMON_SLOT].reached = 0;
    delivery *rewind = mem_zeroed(sizeof *rewind);
    rewind->is_rewind = true;
    deliver(c, rewind);
    return true;
}

/* The journal's end is read after our own records are in it, and before the parts are probed. So
 * if nothing turns up, this node has applied all that concerns it up to that end. */
static bool find_idle(journal *c, uint64_t *idle_at, error *err)
{
    stream_info info;
    if (!stream_get_info(c->caller, JOURNAL_STREAM, &info, err))
        return false;
    if (*idle_at == info.last + 1)
        return true;
    probe_all(c);
    bool ok = true, is_done = false;
    while (ok && !is_done && !c->has_delivered)
        ok = read_round(c, &is_done, err);
    *idle_at = ok && !c->has_delivered ? info.last + 1 : 0;
    return ok;
}

static bool carry_once(journal *c, bool *is_done, error *err)
{
    pthread_mutex_lock(&c->lock);
    journal_wants orders = c->orders;
    uint64_t idle_at = c->news.idle_at, sent_before = c->sent;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        c->parts[slot].grant = orders.grants[slot];
        c->parts[slot].rung = MAX(c->parts[slot].rung, c->rung[slot]);
        c->rung[slot] = 0;
    }
    pthread_mutex_unlock(&c->lock);
    c->has_delivered = false;
    c->parts[c->next_probe++ % JOURNAL_PARTS].must_probe = true;
    bool ok = check_history(c, err) && send_outbox(c, &orders, err) && read_parts(c, is_done, err);
    bool seems_idle = ok && *is_done && orders.is_idle && !c->has_delivered && c->sent >= orders.last_row;
    ok = ok && (!seems_idle || find_idle(c, &idle_at, err));

    pthread_mutex_lock(&c->lock);
    idle_at = ok && seems_idle && c->orders.is_idle && c->orders.last_row == orders.last_row ? idle_at : 0;
    bool has_news = c->has_delivered || c->sent != sent_before || idle_at != c->news.idle_at;
    c->news = (journal_news){
        c->news.deliveries,         c->sent, c->bookmark,
        (uint64_t)c->bookmark_time, idle_at, (int64_t)(orders.last_row - MIN(c->sent, orders.last_row))};
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        c->news.lag += is_behind(&c->parts[slot]);
    *is_done |= c->delivered_bytes >= MOST_DELIVERED_BYTES;
    pthread_mutex_unlock(&c->lock);
    if (has_news)
        c->config.ring(c->config.context);
    return ok;
}

static void *run(void *context)
{
    journal *c = context;
    error err;
    for (usec soonest = 0, latest = 0; alarm_wait(&c->alarm, soonest, latest);) {
        bool is_done = true, ok = carry_once(c, &is_done, &err);
        usec now = clock_steady();
        c->failing_since = ok ? 0 : c->failing_since ? c->failing_since : now;
        if (!ok && !c->has_complained && now > c->failing_since + COMPLAIN_AFTER) {
            say("the journal cannot be used: %s. Nothing is lost, and this node keeps trying", err.text);
            c->has_complained = true;
        }
        c->has_complained &= !ok;
        soonest = ok ? 0 : now + TICK;
        latest = ok && !is_done ? 0 : now + TICK;
    }
    return NULL;
}

static void on_bell(void *context, span message, const char *reply_to)
{
    (void)reply_to;
    journal *c = context;
    bool is_ours = false;
    pthread_mutex_lock(&c->lock);
    for (wire in = {message, false}; wire_more(&in);) {
        uint64_t slot = wire_get(&in) % JOURNAL_PARTS, sequence = wire_get(&in);
        c->rung[slot] = MAX(c->rung[slot], sequence);
        is_ours |= c->orders.grants[slot] != 0;
    }
    pthread_mutex_unlock(&c->lock);
    if (is_ours)
        alarm_ring(&c->alarm);
}

static void free_journal(journal *c)
{
    for (delivery *d = c->news.deliveries, *next; d; d = next) {
        next = d->next;
        delivery_free(d);
    }
    caller_free(c->caller);
    coder_free(c->coder);
    free(c);
}

journal *journal_start(nats *n, const journal_config *config, error *err)
{
    journal *c = mem_zeroed(sizeof *c);
    c->nats = n;
    c->config = *config;
    c->caller = caller_new(n, PATIENCE);
    c->coder = coder_new();
    c->news = (journal_news){NULL, config->acknowledged, config->bookmark, config->bookmark_time};
    c->sent = config->acknowledged;
    c->bookmark = config->bookmark;
    c->bookmark_time = (usec)config->bookmark_time;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        c->parts[slot].cursor = config->cursors[slot];
    pthread_mutex_init(&c->lock, NULL);
    alarm_init(&c->alarm);
    if (nats_listen(n, nats_subject(n, "bell", -1), on_bell, c, err) &&
        thread_start(&c->thread, "journal", run, c, err))
        return c;
    nats_stop_listening(n);
    free_journal(c);
    return NULL;
}

void journal_stop(journal *c)
{
    if (!c)
        return;
    alarm_close(&c->alarm);
    pthread_join(c->thread, NULL);
    free_journal(c);
}

void journal_exchange(journal *c, const journal_wants *orders, journal_news *news)
{
    pthread_mutex_lock(&c->lock);
    bool is_idle = orders->is_idle && !c->news.deliveries;
    bool has_changed = memcmp(orders->grants, c->orders.grants, sizeof orders->grants) != 0 ||
                       orders->last_row != c->orders.last_row || is_idle != c->orders.is_idle ||
                       orders->is_in_a_hurry != c->orders.is_in_a_hurry;
    if (has_changed)
        c->news.idle_at = 0;
    has_changed |= c->delivered_bytes >= MOST_DELIVERED_BYTES;
    c->orders = *orders;
    c->orders.is_idle = is_idle;
    *news = c->news;
    c->news.deliveries = NULL;
    c->delivered_bytes = 0;
    pthread_mutex_unlock(&c->lock);
    if (has_changed)
        alarm_ring(&c->alarm);
}
