/* frontier/scheduler.h: whose turn is it? No I/O and no clock: it is told the time and what happened.
 *
 * It knows only the hosts that have a seat, and the first few jobs of each. It keeps these rules:
 * a host has at most one request out; its pause runs from the end of the last; two requests to one
 * address are the address delay apart; and nothing is scheduled before its address is known.
 * A seat belongs to one worker, so a host's connection is reused. Any thread may call any function. */
#pragma once

#include "base/slots.h"
#include "frontier/job.h"

typedef struct scheduler scheduler;

#define NO_SEAT UINT32_MAX

typedef struct {
    unsigned workers;
    unsigned connections; /* Most requests at once, and how many seats keep their connections. */
    unsigned seats;       /* Past this many, the seat that has been free longest is given out again. */
    usec start;           /* No address is asked until its delay has passed since this. */
    /* Both are called with the lock held. The worker should call scheduler_take; the name's answer
     * should come to scheduler_resolved. */
    void (*wake)(void *context, unsigned worker);
    void (*look_up)(void *context, span name, uint64_t ticket);
    void *context;
} scheduler_config;

typedef struct {
    usec delay;
    usec crawl_delay;
    int priority;
} seat_terms;

scheduler *scheduler_new(const scheduler_config *config);
void scheduler_free(scheduler *s); /* With the jobs that it still holds. Accepts NULL. */
/* The bandwidth is in bytes a second. Replies are not slowed; the next requests wait until they are paid for.
 */
void scheduler_set_limits(scheduler *s, usec address_delay, int64_t bandwidth);
/* In a cluster: requests leave only for these slots, and only until then. Those in flight are to be
 * aborted `grace` later. */
void scheduler_set_lease(scheduler *s, const slot_set *slots, usec until, usec grace);
usec scheduler_abort_time(scheduler *s); /* NEVER on one machine. */
/* No request leaves after this call. */
void scheduler_stop(scheduler *s);

/* For the frontier. `last` is the seat that the host had before, which it gets again if it can. */
unsigned scheduler_enter(scheduler *s, host_id host, const pace *p, unsigned last);
/* Only when no job of the seat is out. */
void scheduler_leave(scheduler *s, unsigned seat);
/* Takes a list of jobs. Those for robots.txt go to the head. */
void scheduler_feed(scheduler *s, unsigned seat, job *jobs, usec now);
/* Gives back the list of jobs that have not started, and halts the seat. */
job *scheduler_recall(scheduler *s, unsigned seat);
/* Lets a new or halted seat go on. */
void scheduler_resume(scheduler *s, unsigned seat, const seat_terms *terms, usec now);

void scheduler_resolved(scheduler *s, uint64_t ticket, failure f, const address_list *addresses,
                        usec lifetime, usec now);

/* For a worker. Gives a job, or NULL and when to ask again. A job that comes with a failure is not
 * to be fetched or finished, only handed back. */
job *scheduler_take(scheduler *s, unsigned worker, usec now, usec *ask_again);
/* As the request leaves, with the address that it really goes to. False: it must not go. */
bool scheduler_sending(scheduler *s, const job *j, const ip_address *address, usec now);
/* At the end of the reply, with the job's outcome filled in. */
void scheduler_finish(scheduler *s, job *j, usec now);

/* How many seats are waiting for what. */
typedef enum {
    WAIT_DELAY,
    WAIT_CRAWL_DELAY,
    WAIT_BACKOFF,
    WAIT_ADDRESS,
    WAIT_DNS,
    WAIT_CONNECTION,
    WAIT_BANDWIDTH,
    WAIT_REPLY,
    WAIT_WRITER,
    WAIT_KINDS
} wait_kind;

void scheduler_census(scheduler *s, usec now, unsigned counts[WAIT_KINDS]);
unsigned scheduler_in_flight(scheduler *s);
