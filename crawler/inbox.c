#include "crawler/inbox.h"

#include "base/thread.h"

#include <stdatomic.h>
#include <utlist.h>

/* A job that is not urgent waits this long at most, or until there are this many. */
#define LONGEST_WAIT (50 * MILLISECOND)
#define BATCH 128

struct inbox {
    pthread_mutex_t lock;
    pthread_cond_t for_writer, from_writer;
    job *jobs;
    pending_call *calls;
    unsigned count;
    atomic_size_t bytes;
    size_t most_bytes;
    bool is_rung, is_closed;
};

inbox *inbox_new(size_t most_bytes)
{
    inbox *in = mem_zeroed(sizeof *in);
    in->most_bytes = most_bytes;
    pthread_mutex_init(&in->lock, NULL);
    pthread_cond_init(&in->for_writer, NULL);
    pthread_cond_init(&in->from_writer, NULL);
    return in;
}

void inbox_free(inbox *in)
{
    if (!in)
        return;
    job_free_list(in->jobs);
    pthread_cond_destroy(&in->for_writer);
    pthread_cond_destroy(&in->from_writer);
    pthread_mutex_destroy(&in->lock);
    free(in);
}

bool inbox_has_room(inbox *in)
{
    return in->bytes < in->most_bytes;
}

void inbox_put(inbox *in, job *j)
{
    pthread_mutex_lock(&in->lock);

    DL_APPEND(in->jobs, j);
    in->bytes += job_memory(j);
    in->is_rung |= ++in->count >= BATCH || j->turn.is_urgent || !inbox_has_room(in);
    bool wakes = in->is_rung || in->count == 1; /* The first job only shortens the writer's sleep. */
    pthread_mutex_unlock(&in->lock);
    if (wakes)
        pthread_cond_signal(&in->for_writer);
}

void inbox_ring(inbox *in)
{
    pthread_mutex_lock(&in->lock);
    in->is_rung = true;
    pthread_cond_signal(&in->for_writer);
    pthread_mutex_unlock(&in->lock);
}

bool inbox_call(inbox *in, void *request)
{
    pending_call c = {.request = request};
    pthread_mutex_lock(&in->lock);
    if (!in->is_closed)
        LL_APPEND(in->calls, &c);
    in->is_rung = true;
    pthread_cond_signal(&in->for_writer);
    while (!c.is_done && !in->is_closed)
        pthread_cond_wait(&in->from_writer, &in->lock);
    pthread_mutex_unlock(&in->lock);
    return c.is_done;
}

job *inbox_take(inbox *in, usec patience, bool *was_full)
{
    pthread_mutex_lock(&in->lock);
    for (usec now = clock_steady(), until = now + patience; !in->is_rung && now < until;
         now = clock_steady()) {
        if (in->count)
            until = MIN(until, now + LONGEST_WAIT);
        cond_wait_for(&in->for_writer, &in->lock, until - now);
    }
    job *jobs = in->jobs;
    *was_full = !inbox_has_room(in);
    in->jobs = NULL;
    in->bytes = in->count = 0;
    in->is_rung = false;
    pthread_mutex_unlock(&in->lock);
    return jobs;
}

pending_call *inbox_take_calls(inbox *in)
{
    pthread_mutex_lock(&in->lock);
    pending_call *calls = in->calls;
    in->calls = NULL;
    pthread_mutex_unlock(&in->lock);
    return calls;
}

void inbox_answer(inbox *in, pending_call *calls)
{
    pthread_mutex_lock(&in->lock);
    for (; calls; calls = calls->next)
        calls->is_done = true;
    pthread_cond_broadcast(&in->from_writer);
    pthread_mutex_unlock(&in->lock);
}

void inbox_close(inbox *in)
{
    pthread_mutex_lock(&in->lock);
    in->is_closed = true;
    in->calls = NULL;
    pthread_cond_broadcast(&in->from_writer);
    pthread_mutex_unlock(&in->lock);
}
