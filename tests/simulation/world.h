/* tests/simulation/world.h: the real frontier, scheduler and store, in a made-up web on virtual time. */
#pragma once

#include "base/heap.h"
#include "control/execute.h"
#include "tests/support/support.h"

typedef struct {
    int status; /* 200 unless it is changed; for robots.txt, 404. */
    failure failure;
    usec took, retry_after;
    const char *robots, *location, *type;
    uint64_t content; /* Pages with the same number are duplicates. It starts as the hash of the URL. */
    const url *url;
    buf links, markup;
    bool keeps_markup; /* Its links go into its body too, so that they can be read again. */
} reply;

typedef struct world {
    /* Answers a request at the moment it is sent. */
    void (*site)(struct world *w, const job *j, reply *out);
    failure (*dns)(struct world *w, span name); /* May be NULL. */
    unsigned places, connections, addresses;    /* Hosts share that many addresses; 0: each has its own. */

    uint64_t (*address_of)(const char *name); /* In place of that. May be NULL. */
    bool (*hangs)(const job *j);              /* On connecting. May be NULL. */

    moment clock;
    store *store;
    frontier *frontier; /* NULL between runs. */
    executor executor;
    scheduler *scheduler;
    heap in_flight;
    buf lookups;
    int64_t requests;
} world;

/* `given` is JSON for json_of. Each of the first two begins a run. */
void world_open(world *w, const char *given);
/* Ends the run, in order or by a crash, and lets time pass before the next. */
void world_restart(world *w, bool crashes, usec downtime, const char *given);
/* The two halves of that. */
void world_end_run(world *w, bool crashes);
void world_begin_run(world *w, const char *given);
/* Checks the store, too. */
void world_close(world *w);

[[gnu::format(printf, 3, 4)]] void world_seed(world *w, int priority, const char *format, ...);
/* Gives whether the run has ended within that time. */
bool world_run(world *w, usec duration);

/* Goes on for that long, whether or not it has anything to do. */
void world_pass(world *w, usec duration);

[[gnu::format(printf, 2, 3)]] void reply_link(reply *r, const char *format, ...);
const url_totals *world_totals(const world *w);
/* The number in a name such as h12.test, or at the end of a URL. */
int host_number(const job *j);
int page_number(const job *j);
