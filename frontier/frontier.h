/* frontier/frontier.h: what the crawl has met, what it fetches next, and what came of it.
 *
 * The frontier is the store's one writer, and belongs to one thread. It has no clock and no network:
 * it is told the time, feeds jobs to the scheduler, and is handed them back. All that it does lies
 * in one open transaction until frontier_commit. After a failed commit it does nothing more. */
#pragma once

#include "base/coding.h"
#include "frontier/scheduler.h"
#include "storage/state.h"

typedef struct frontier frontier;

/* `given` holds the settings that are given anew, and may be NULL. NULL on failure. */
frontier *frontier_open(store *s, const json_t *given, moment now, error *err);
void frontier_close(frontier *f); /* Drops what is not committed. Accepts NULL. */

void frontier_set_time(frontier *f, moment now);
usec frontier_now(const frontier *f); /* On the crawl's clock, which is the scheduler's too. */
const settings *frontier_settings(const frontier *f);
const crawl_state *frontier_state(const frontier *f);
txn *frontier_txn(frontier *f); /* Good until the next call of any other function. */

/* Stores new settings, and has skips judged again if that can matter. False on a wrong value. */
bool frontier_configure(frontier *f, const json_t *given, error *err);

typedef struct {
    url url;
    discovery discovery;
    const url *from; /* The page that links to it, or NULL. */
    usec modified;   /* By a sitemap, on the wall clock, or 0. */
    int priority;    /* Of a seed. */
    usec order;      /* Hosts that are new in one batch of seeds take their first turns in this order. */
} offer;

typedef struct {
    bool is_new;
    skip_reason skipped;
} admission;

/* The one door, whoever brought the URL. Only a replay and a repair, whose URLs have been through it
 * before, queue them directly; each is judged again at its turn. */
admission frontier_admit(frontier *f, const offer *o);

/* Queues a URL that has been dealt with again. False if it is queued or skipped. */
bool frontier_requeue(frontier *f, const url_key *key);
/* Has a URL that was fetched or has failed visited again, as its host's queue makes room. False if it is in
 * another state. */
bool frontier_revisit(frontier *f, const url_key *key);
/* The origins that have been parked since the last call: a list of {host, detail}, which the caller owns. */
json_t *frontier_take_parkings(frontier *f);
bool frontier_knows_host(frontier *f, host_id id);
/* Lets a parked host be tried at once. A pause that it asked for still holds. */
bool frontier_unpark(frontier *f, host_id id);

/* Replaces *body. It may write to the store, so the record must not borrow from it. */
bool frontier_load_body(frontier *f, const fetch_record *r, buf *body);
/* The hash of a stored fetch's text without its markup, or 0 if its body is gone. */
uint64_t fetch_text_hash(txn *t, coder *c, const fetch_record *r);

/* Begins a run, with at most `seats` hosts at work at once. No request may leave before the next commit. */
void frontier_start(frontier *f, scheduler *s, unsigned seats);
/* Takes a job that has come back. */
void frontier_settle(frontier *f, job *j);
/* Seats and feeds hosts, and does some of the chores. Gives the time by which to call it again. */
usec frontier_step(frontier *f);
/* Takes back every job that has not started, and feeds no more. */
void frontier_wind_down(frontier *f);

bool frontier_is_winding_down(const frontier *f);
/* Whether it has URLs that it should be fetching now, if slowly. */
bool frontier_has_work_in_hand(const frontier *f);
/* Whether it is waiting for the network to come back. */
bool frontier_is_offline(const frontier *f);

typedef enum {
    FRONTIER_BUSY,
    FRONTIER_FINISHED, /* What is still queued is parked. */
    FRONTIER_AT_BUDGET,
    FRONTIER_WOUND_DOWN,
} frontier_phase;

frontier_phase frontier_get_phase(const frontier *f);
/* Whether a host that has been paused during this run still has work. The run then waits for it. */
bool frontier_has_paused_work(frontier *f);
/* For a run that stays after it has finished. */
void frontier_note_finished(frontier *f, bool is_finished);
/* Ends the run, once it is no longer busy. */
void frontier_end(frontier *f);
/* Does the chores to their end, where there is no run. */
void frontier_finish_chores(frontier *f);

/* When the open transaction should be committed: NEVER if it is empty. */
usec frontier_commit_due(const frontier *f);
bool frontier_commit(frontier *f, error *err);
/* Commits if the transaction has grown large. A failure shows at the next frontier_commit. */
void frontier_checkpoint(frontier *f);
