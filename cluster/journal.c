#include "cluster/journal.h"

#include "base/coding.h"
#include "base/log.h"
#include "base/thread.h"
#include "cluster/outbox.h"

#include <stdatomic.h>
#include <utlist.h>

#define TICK (100 * MILLISECOND)
#define PATIENCE (5 * SECOND)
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
    journal_wants wants;
    journal_news news;
    uint64_t rung[JOURNAL_PARTS];
    size_t delivered_bytes;

    part parts[JOURNAL_PARTS];
    uint64_t sent, resend_up_to, bookmark, reconnections;
    usec bookmark_time, next_sending, failing_since;
    usec no_purge_until; /* After the journal has gone back, those on their way have the old numbers. */
    unsigned next_probe;
    bool has_delivered, has_complained;
    atomic_bool is_gone;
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

static bool send_outbox(journal *j, const journal_wants *wants, error *err)
{
    if (j->sent >= wants->last_row ||
        (clock_steady() < j->next_sending && !wants->is_in_a_hurry && !wants->is_idle))
        return true;
    outgoing *s = mem_zeroed(sizeof *s);
    txn *t = txn_read(j->config.store);
    outbox_gather(t, j->sent, j->resend_up_to, s);
    size_t count = 0;
    uint64_t last_sequence = 0;
    bool ok = txn_commit(t, err) &&
              append_parts(j->caller, j->coder, s->early, &last_sequence, &count, err) &&
              append_parts(j->caller, j->coder, s->usual, &last_sequence, &count, err);
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        if (ok && s->purges[slot] && clock_steady() >= j->no_purge_until)
            ok = stream_purge(j->caller, JOURNAL_STREAM, nats_subject(j->nats, JOURNAL_STREAM, slot),
                              s->purges[slot] + 1, err);
        buf_free(&s->early[slot]);
        buf_free(&s->usual[slot]);
    }
    if (ok)
        j->sent = s->last_row > j->sent ? s->last_row : wants->last_row;
    if (ok && last_sequence > j->bookmark) {
        j->bookmark = last_sequence;
        j->bookmark_time = 0; /* Its time shows when it is read, which it may never be. */
    }
    usec gap = MIN((usec)count * GAP_PER_MESSAGE, MIN(j->config.lease / 6, SECOND));
    j->next_sending = clock_steady() + (j->sent < wants->last_row ? 0 : gap);
    free(s);
    return ok;
}

static void deliver(journal *j, delivery *d)
{
    pthread_mutex_lock(&j->lock);
    DL_APPEND(j->news.deliveries, d);
    j->delivered_bytes += d->records.cap + sizeof *d;
    j->news.idle_at = 0;
    j->wants.is_idle = false;
    pthread_mutex_unlock(&j->lock);
    j->has_delivered = true;
}

static void take_message(journal *j, unsigned slot, const stream_message *message)
{
    part *p = &j->parts[slot];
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
        if (coder_decode(j->coder, SPAN("zstd"), buf_span(&message->data), MOST_RECORD_BYTES, &d->records) !=
            DECODED) {
            say("message %llu of the journal is not from tiptoe, and is passed over",
                (unsigned long long)message->sequence);
            d->records.len = 0;
        }
        d->records.cap = d->records.len + 1; /* The decoder leaves far more room than a message needs. */
        d->records.ptr = mem_resize(d->records.ptr, d->records.cap);
        p->cursor = message->sequence;
    }
    if (message->sequence && message->sequence >= j->bookmark) {
        j->bookmark = message->sequence;
        j->bookmark_time = message->time;
    }
    deliver(j, d);
}

static bool is_behind(const part *p)
{
    return p->grant && (p->must_probe || p->cursor < p->rung || p->reached != p->grant);
}

/* One message of each part that is behind. *is_done says that none is any more. */
static bool read_round(journal *j, bool *is_done, error *err)
{
    stream_message batch[READ_AT_ONCE];
    unsigned slots[READ_AT_ONCE], count = 0;
    /* Settings and scope come first, since they bear on everything else. */
    for (unsigned i = 0; i < JOURNAL_PARTS && count < READ_AT_ONCE; i++) {
        unsigned slot = (COMMON_SLOT + i) % JOURNAL_PARTS;
        if (!is_behind(&j->parts[slot]))
            continue;
        batch[count] =
            (stream_message){nats_subject(j->nats, JOURNAL_STREAM, slot), j->parts[slot].cursor + 1};
        slots[count++] = slot;
    }
    *is_done = !count;
    bool ok = !count || stream_read(j->caller, JOURNAL_STREAM, batch, count, err);
    for (unsigned i = 0; i < count; i++) {
        if (ok)
            take_message(j, slots[i], &batch[i]);
        buf_free(&batch[i].data);
    }
    return ok;
}

/* It stops when the writer has enough, and after a tick, so that the outbox gets its turn. */
static bool read_parts(journal *j, bool *is_done, error *err)
{
    bool ok = true, has_room = true;
    *is_done = false;
    for (usec until = clock_steady() + TICK; ok && !*is_done && has_room && clock_steady() < until;) {
        pthread_mutex_lock(&j->lock);
        has_room = j->delivered_bytes < MOST_DELIVERED_BYTES;
        pthread_mutex_unlock(&j->lock);
        ok = !has_room || read_round(j, is_done, err);
    }
    return ok;
}

static void probe_all(journal *j)
{
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        j->parts[slot].must_probe = true;
}

/* NATS acknowledges before it syncs. If it has lost messages, what we still have is sent again, and
 * since their numbers will be given out anew, all is read again. */
static bool check_history(journal *j, error *err)
{
    uint64_t reconnections = nats_reconnections(j->nats) + 1;
    bool has_gone_back;
    if (reconnections == j->reconnections && !j->failing_since)
        return true;
    stream_info info;
    bool ok = stream_get_info(j->caller, JOURNAL_STREAM, &info, err);
    j->is_gone = info.is_gone || (ok && info.id != j->config.stream_id);
    if (j->is_gone)
        return FAIL(err, "NATS has lost it");
    if (!ok ||
        !stream_has_gone_back(j->caller, JOURNAL_STREAM, j->bookmark, j->bookmark_time, &has_gone_back, err))
        return false;
    /* Without its time, a message that has taken the bookmark's number cannot be told from it. */
    if (has_gone_back || (j->reconnections && reconnections != j->reconnections && !j->bookmark_time)) {
        j->resend_up_to = MAX(j->sent, j->resend_up_to);
        j->sent = 0;
    }
    j->reconnections = reconnections;
    probe_all(j);
    if (!has_gone_back)
        return true;
    say("NATS has lost the newest part of the journal, which this node sends again");
    j->bookmark = 0;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        j->parts[slot].cursor = j->parts[slot].rung = 0;
    j->no_purge_until = clock_steady() + 5 * MINUTE;
    j->parts[COMMON_SLOT].reached = 0;
    delivery *rewind = mem_zeroed(sizeof *rewind);
    rewind->is_rewind = true;
    deliver(j, rewind);
    return true;
}

/* The journal's end is read after our own records are in it, and before the parts are probed. So
 * if nothing turns up, this node has applied all that concerns it up to that end. */
static bool find_idle(journal *j, uint64_t *idle_at, error *err)
{
    stream_info info;
    if (!stream_get_info(j->caller, JOURNAL_STREAM, &info, err))
        return false;
    if (*idle_at == info.last + 1)
        return true;
    probe_all(j);
    bool ok = true, is_done = false;
    while (ok && !is_done && !j->has_delivered)
        ok = read_round(j, &is_done, err);
    *idle_at = ok && !j->has_delivered ? info.last + 1 : 0;
    return ok;
}

static bool carry_once(journal *j, bool *is_done, error *err)
{
    pthread_mutex_lock(&j->lock);
    journal_wants wants = j->wants;
    uint64_t idle_at = j->news.idle_at, sent_before = j->sent;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        j->parts[slot].grant = wants.grants[slot];
        j->parts[slot].rung = MAX(j->parts[slot].rung, j->rung[slot]);
        j->rung[slot] = 0;
    }
    pthread_mutex_unlock(&j->lock);
    j->has_delivered = false;
    j->parts[j->next_probe++ % JOURNAL_PARTS].must_probe = true;
    bool ok = check_history(j, err) && send_outbox(j, &wants, err) && read_parts(j, is_done, err);
    bool seems_idle = ok && *is_done && wants.is_idle && !j->has_delivered && j->sent >= wants.last_row;
    ok = ok && (!seems_idle || find_idle(j, &idle_at, err));

    pthread_mutex_lock(&j->lock);
    idle_at = ok && seems_idle && j->wants.is_idle && j->wants.last_row == wants.last_row ? idle_at : 0;
    bool has_news = j->has_delivered || j->sent != sent_before || idle_at != j->news.idle_at;
    j->news = (journal_news){
        j->news.deliveries,         j->sent, j->bookmark,
        (uint64_t)j->bookmark_time, idle_at, (int64_t)(wants.last_row - MIN(j->sent, wants.last_row))};
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        j->news.lag += is_behind(&j->parts[slot]);
    *is_done |= j->delivered_bytes >= MOST_DELIVERED_BYTES;
    pthread_mutex_unlock(&j->lock);
    if (has_news)
        j->config.ring(j->config.context);
    return ok;
}

static void *run(void *context)
{
    journal *j = context;
    error err;
    for (usec soonest = 0, latest = 0; alarm_wait(&j->alarm, soonest, latest);) {
        bool is_done = true, ok = carry_once(j, &is_done, &err);
        usec now = clock_steady();
        j->failing_since = ok ? 0 : j->failing_since ? j->failing_since : now;
        if (!ok && !j->has_complained && now > j->failing_since + COMPLAIN_AFTER) {
            say("the journal cannot be used: %s. Nothing is lost, and this node keeps trying", err.text);
            j->has_complained = true;
        }
        j->has_complained &= !ok;
        soonest = ok ? 0 : now + TICK;
        latest = ok && !is_done ? 0 : now + TICK;
    }
    return NULL;
}

static void on_bell(void *context, span message, const char *reply_to)
{
    (void)reply_to;
    journal *j = context;
    bool is_ours = false;
    pthread_mutex_lock(&j->lock);
    for (wire in = {message, false}; wire_more(&in);) {
        uint64_t slot = wire_get(&in) % JOURNAL_PARTS, sequence = wire_get(&in);
        j->rung[slot] = MAX(j->rung[slot], sequence);
        is_ours |= j->wants.grants[slot] != 0;
    }
    pthread_mutex_unlock(&j->lock);
    if (is_ours)
        alarm_ring(&j->alarm);
}

static void free_journal(journal *j)
{
    for (delivery *d = j->news.deliveries, *next; d; d = next) {
        next = d->next;
        delivery_free(d);
    }
    caller_free(j->caller);
    coder_free(j->coder);
    free(j);
}

journal *journal_start(nats *n, const journal_config *config, error *err)
{
    journal *j = mem_zeroed(sizeof *j);
    j->nats = n;
    j->config = *config;
    j->caller = caller_new(n, PATIENCE);
    j->coder = coder_new();
    j->news = (journal_news){NULL, config->acknowledged, config->bookmark, config->bookmark_time};
    j->sent = config->acknowledged;
    j->bookmark = config->bookmark;
    j->bookmark_time = (usec)config->bookmark_time;
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
        j->parts[slot].cursor = config->cursors[slot];
    pthread_mutex_init(&j->lock, NULL);
    alarm_init(&j->alarm);
    if (nats_listen(n, nats_subject(n, "bell", -1), on_bell, j, err) &&
        thread_start(&j->thread, "journal", run, j, err))
        return j;
    nats_stop_listening(n);
    free_journal(j);
    return NULL;
}

void journal_stop(journal *j)
{
    if (!j)
        return;
    alarm_close(&j->alarm);
    pthread_join(j->thread, NULL);
    free_journal(j);
}

bool journal_is_gone(journal *j)
{
    return j->is_gone;
}

void journal_exchange(journal *j, const journal_wants *wants, journal_news *news)
{
    pthread_mutex_lock(&j->lock);
    bool is_idle = wants->is_idle && !j->news.deliveries;
    bool has_changed = memcmp(wants->grants, j->wants.grants, sizeof wants->grants) != 0 ||
                       wants->last_row != j->wants.last_row || is_idle != j->wants.is_idle ||
                       wants->is_in_a_hurry != j->wants.is_in_a_hurry;
    if (has_changed)
        j->news.idle_at = 0;
    has_changed |= !wants->is_behind && j->delivered_bytes >= MOST_DELIVERED_BYTES;
    j->wants = *wants;
    j->wants.is_idle = is_idle;
    *news = j->news;
    j->news.deliveries = NULL;
    j->delivered_bytes = wants->is_behind ? j->delivered_bytes : 0;
    pthread_mutex_unlock(&j->lock);
    if (has_changed)
        alarm_ring(&j->alarm);
}
