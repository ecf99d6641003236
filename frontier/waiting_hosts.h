/* frontier/waiting_hosts.h: the hosts that have work, in the order in which they get places.
 *
 * Every host with a queue has one row in the table of hosts that are due, with a place or without, so a
 * crash forgets none. Each lane of the table is read by a cursor, past which no host has a place. */
#pragma once

#include "frontier/budgets.h"
#include "frontier/parking.h"

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    const budgets *budgets;
    parking *parking;
    scan taken[LANE_COUNT];
    scan review;
    bool is_reviewing;
} waiting_hosts;

void waiting_open(waiting_hosts *w);

/* Whether it asks for a pause that is past --max-wait. */
bool host_asks_too_much(const frontier_env *env, const host *h);
/* Whether its last requests hung or dripped. */
bool host_is_troubled(const host *h);
/* Whether it has a URL to be fed, and its pause ends within `patience`. */
bool waiting_is_ready(const waiting_hosts *w, const host *h, usec patience);

typedef enum {
    FILE_KEEP, /* A host that is waiting keeps its rank. */
    FILE_ANEW,
    FILE_FOR_ADDRESS, /* It waits until the scheduler calls it. */
} filing;

/* For a host that has no place. It is due when its pause is within `patience` of its end. */
void waiting_file(waiting_hosts *w, host *h, filing how, usec patience);
/* For one that has. */
void waiting_keep_row(waiting_hosts *w, host *h);

/* When the next host of a lane is due; later than NEVER if there is none. */
usec waiting_next_time(const waiting_hosts *w, due_lane lane);
host *waiting_take(waiting_hosts *w, due_lane lane); /* NULL unless its time has come. */

/* A new run, new settings or a new slot may give those that are not due yet another time. */
void waiting_start_review(waiting_hosts *w);
/* Does a slice of that, and files the parked hosts whose time has come. Gives when there is more to do. */
usec waiting_refile_some(waiting_hosts *w, usec patience);
