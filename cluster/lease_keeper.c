#include "cluster/lease_keeper.h"

#include "base/log.h"
#include "base/thread.h"

#define CHECKPOINT_EVERY 512
/* While slots are on the move, each step waits for a heartbeat, so they come faster. */
#define UNSETTLED_PERIOD (100 * MILLISECOND)
#define LEAST_GAP (20 * MILLISECOND)

struct lease_keeper {
    nats *nats;
    caller *caller;
    void (*changed)(void *context, const lease_state *t);
    void *context;
    pthread_t thread;
    alarm_clock alarm;
    pthread_mutex_t lock;
    lease_state lease;

    heartbeat heartbeat;
    uint64_t cursor, checkpointed, reconnections;
    usec cursor_time;
    bool is_in_doubt, has_complained;
};

static void on_restore(void *context, span checkpoint)
{
    lease_keeper *b = context;
    ownership_decode(checkpoint, &lease_keeper_lock(b)->log);
    b->checkpointed = b->lease.log.sequence;
    b->cursor_time = 0;
    lease_keeper_unlock(b, false);
}

static void on_message(void *context, uint64_t sequence, const heartbeat *h, usec server_time)
{
    lease_keeper *b = context;
    lease_state *t = lease_keeper_lock(b);
    t->log.sequence = sequence;
    if (h)
        lease_read(t, sequence, h, server_time, clock_steady());
    else
        b->checkpointed = sequence;
    b->cursor_time = server_time;
    lease_keeper_unlock(b, false);
}

/* NATS acknowledges before it syncs, so after a power cut the stream may be shorter than what we have read.
 */
static bool check_history(lease_keeper *b, error *err)
{
    uint64_t reconnections = nats_reconnections(b->nats);
    bool has_gone_back = false;
    if ((b->is_in_doubt || reconnections != b->reconnections) &&
        !stream_has_gone_back(b->caller, CONTROL_STREAM, b->cursor, b->cursor_time, &has_gone_back, err))
        return false;
    b->reconnections = reconnections;
    if (has_gone_back) {
        say("NATS has lost the newest heartbeats. Waiting until every old lease has run out");
        lease_reset(lease_keeper_lock(b), clock_steady());
        b->changed(b->context, &b->lease);
        lease_keeper_unlock(b, false);
        b->cursor = b->checkpointed = 0;
    }
    return true;
}

static bool write_checkpoint(lease_keeper *b, error *err)
{
    buf checkpoint = {0};
    ownership_encode(&lease_keeper_lock(b)->log, &checkpoint);
    lease_keeper_unlock(b, false);
    b->checkpointed = b->cursor;
    bool ok = control_stream_checkpoint(b->caller, buf_span(&checkpoint), b->cursor, err);
    buf_free(&checkpoint);
    return ok;
}

static bool renew_once(lease_keeper *b, error *err)
{
    uint64_t sequence;
    if (!check_history(b, err))
        return false;
    lease_heartbeat(lease_keeper_lock(b), clock_steady(), &b->heartbeat);
    lease_keeper_unlock(b, false);
    if (!control_stream_append(b->caller, &b->heartbeat, &sequence, err))
        return false;
    if (sequence <= b->cursor)
        return FAIL(err, "NATS has lost messages");
    bool ok = control_stream_read(b->caller, &(control_reader){on_restore, on_message, b}, &b->cursor,
                                  sequence, err);
    b->changed(b->context, lease_keeper_lock(b));
    lease_keeper_unlock(b, false);
    return ok && (b->cursor < b->checkpointed + CHECKPOINT_EVERY || write_checkpoint(b, err));
}

static void *run(void *context)
{
    lease_keeper *b = context;
    error err;
    for (;;) {
        usec started = clock_steady();
        b->is_in_doubt = !renew_once(b, &err);
        lease_state *t = lease_keeper_lock(b);
        bool has_lapsed = t->lease_until <= clock_steady();
        usec period =
            lease_is_settled(t) && !b->is_in_doubt ? lease_period(t) : MIN(lease_period(t), UNSETTLED_PERIOD);
        lease_keeper_unlock(b, false);
        if (b->is_in_doubt && has_lapsed && !b->has_complained)
            say("%s. This node fetches nothing until that is mended, and then carries on by itself",
                err.text);
        if (!b->is_in_doubt && b->has_complained)
            say("NATS is back");
        b->has_complained = b->is_in_doubt && (has_lapsed || b->has_complained);
        if (!alarm_wait(&b->alarm, started + LEAST_GAP, started + period))
            return NULL;
    }
}

static void free_lease_keeper(lease_keeper *b)
{
    caller_free(b->caller);
    lease_free(&b->lease);
    free(b);
}

lease_keeper *lease_keeper_start(nats *n, const member *self, usec quiet_until,
                                 void (*changed)(void *context, const lease_state *t), void *context,
                                 error *err)
{
    lease_keeper *b = mem_zeroed(sizeof *b);
    b->nats = n;
    b->changed = changed;
    b->context = context;
    b->caller = caller_new(n, MIN(self->lease / 3, 2 * SECOND));
    pthread_mutex_init(&b->lock, NULL);
    alarm_init(&b->alarm);
    lease_start(&b->lease, self, clock_steady());
    b->lease.quiet_until = quiet_until;
    if (thread_start(&b->thread, "heartbeat", run, b, err))
        return b;
    free_lease_keeper(b);
    return NULL;
}

void lease_keeper_stop(lease_keeper *b)
{
    if (!b)
        return;
    alarm_close(&b->alarm);
    pthread_join(b->thread, NULL);
    free_lease_keeper(b);
}

lease_state *lease_keeper_lock(lease_keeper *b)
{
    pthread_mutex_lock(&b->lock);
    return &b->lease;
}

void lease_keeper_unlock(lease_keeper *b, bool hurry)
{
    pthread_mutex_unlock(&b->lock);
    if (hurry)
        alarm_ring(&b->alarm);
}
