/* schedule/scheduler.h: whose turn is it? No I/O and no clock: it is told the time and what happened.
 *
 * It knows only the hosts that have a place, and the first few turns of each. It keeps these rules:
 * a host has at most one request out; its pause runs from the end of the last; two requests to one
 * address are the address delay apart; and nothing is scheduled before its address is known.
 * A place belongs to one worker, so a host's connection is reused. Any thread may call any function. */
#pragma once

#include "base/slots.h"
#include "schedule/turn.h"

typedef struct scheduler scheduler;

#define NO_PLACE UINT32_MAX

typedef struct {
    unsigned workers;
    unsigned connections; /* Most requests at once, and how many places keep their connections. */
    unsigned places;      /* Past this many, the place that has been free longest is given out again. */
    usec start;           /* No address is asked until its delay has passed since this. */
} scheduler_config;

/* Both are called with the lock held. The worker should call scheduler_take; the name's answer
 * should come to scheduler_resolved. */
typedef struct {
    void (*wake)(void *context, unsigned worker);
    void (*look_up)(void *context, span name, uint64_t ticket);
    void *context;
} scheduler_listener;

typedef struct {
    usec delay;
    usec crawl_delay;
    int priority;
    bool is_local;   /* It is read from the disk, so it has no name and no address. */
    bool was_called; /* By scheduler_call_host. */
} place_terms;

scheduler *scheduler_new(const scheduler_config *config);
void scheduler_free(scheduler *s); /* Accepts NULL. */
/* Only while it holds no turn. What was known of names is forgotten. */
void scheduler_set_listener(scheduler *s, const scheduler_listener *listener);
/* The bandwidth is in bytes a second. Replies are not slowed; the next requests wait until they are paid for.
 */
void scheduler_set_limits(scheduler *s, usec address_delay, int64_t bandwidth);
/* In a cluster: requests leave only for these slots, and only until then. Those in flight are to be
 * aborted `grace` later. */
void scheduler_set_lease(scheduler *s, const slot_set *slots, usec until, usec grace);
usec scheduler_abort_time(scheduler *s); /* NEVER on one machine. */
/* No request leaves after this call. */
void scheduler_stop(scheduler *s);

/* For the frontier. `last` is the place that the host had before, which it gets again if it can. */
unsigned scheduler_enter(scheduler *s, host_id host, const pace *p, unsigned last);
/* Only when no turn of the place is out. */
void scheduler_leave(scheduler *s, unsigned place);
/* Borrows a list of turns. */
void scheduler_feed(scheduler *s, unsigned place, turn *turns, usec now);
/* Gives back the list of turns that have not started, and halts the place. */
turn *scheduler_recall(scheduler *s, unsigned place);
/* Lets a new or halted place go on. */
void scheduler_resume(scheduler *s, unsigned place, const place_terms *terms, usec now);

/* A host that was turned away from its address, for which there is room now; or 0, and when to ask again. */
host_id scheduler_call_host(scheduler *s, usec now, usec *ask_again);
/* How many requests have been in flight since that time or longer. */
unsigned scheduler_busy_since(scheduler *s, usec time);

void scheduler_resolved(scheduler *s, uint64_t ticket, failure f, const address_list *addresses,
                        usec lifetime, usec now);

/* For a worker. Gives a turn, or NULL and when to ask again. A turn that comes with a failure is not
 * to be fetched or finished, only handed back. */
turn *scheduler_take(scheduler *s, unsigned worker, usec now, usec *ask_again);
/* As the request leaves, with the address that it really goes to. False: it must not go. */
bool scheduler_sending(scheduler *s, const turn *j, const ip_address *address, usec now);
/* At the end of the reply, with the turn's outcome filled in. */
void scheduler_finish(scheduler *s, turn *j, usec now);

/* How many places are waiting for what. */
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
