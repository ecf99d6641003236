/* frontier/frontier.h: what the crawl has met, what it fetches next, and what came of it.
 *
 * The frontier is the store's one writer, and belongs to one thread. It has no clock and no network: it is
 * told the time, feeds jobs to the scheduler, and is handed them back. All that it does lies in one open
 * transaction until its caller commits, and no call does more than a slice of long work. After a failed
 * commit it does nothing more. */
#pragma once

#include "frontier/browser_port.h"
#include "frontier/event.h"
#include "parser/document.h"
#include "schedule/scheduler.h"
#include "storage/state.h"

typedef struct frontier frontier;

/* `given` holds the settings that are given anew, and may be NULL. NULL on failure. */
frontier *frontier_open(store *s, const json_t *given, moment now, error *err);
/* Drops what is not committed. The scheduler of a run must outlast this. Accepts NULL. */
void frontier_close(frontier *f);

/* When the open transaction should be committed: NEVER if it is empty. */
usec frontier_commit_due(const frontier *f);
/* Whether it holds as much memory as it should. */
bool frontier_is_heavy(const frontier *f);
bool frontier_commit(frontier *f, error *err);

void frontier_set_time(frontier *f, moment now);
usec frontier_now(const frontier *f); /* On the crawl's clock, which is the scheduler's too. */
const settings *frontier_settings(const frontier *f);
const crawl_state *frontier_state(const frontier *f);
const slot_counts *frontier_slot_counts(const frontier *f); /* One for each slot. */
txn *frontier_txn(frontier *f);                             /* Good until the next commit. */

/* Stores new settings, and has skips judged again if that can matter. False on a wrong value. */
bool frontier_configure(frontier *f, const json_t *given, error *err);

typedef enum { OFFER_ADDED, OFFER_KNOWN, OFFER_SKIPPED } offer_result;

/* Only of a seed does the result tell what became of it. A link may wait in a pile. */
offer_result frontier_offer(frontier *f, const offer *o);
/* Each is for a URL that was fetched or has failed, and gives false for one in another state. The first
 * queues it again; with `drops_version`, as if it had never been fetched. The second has it revisited. */
bool frontier_requeue(frontier *f, const url_key *key, bool drops_version);
bool frontier_revisit(frontier *f, const url_key *key);

bool frontier_knows_host(frontier *f, host_id id);
/* Lets a parked host be tried at once. A pause that it asked for still holds. */
bool frontier_unpark(frontier *f, host_id id);
/* The origins that have been parked since the last call: a list of {host, detail}, which the caller owns. */
json_t *frontier_take_parkings(frontier *f);
/* Replaces *body, from which *out borrows. It may write to the store, so the record must not borrow from it.
 */
bool frontier_load_page(frontier *f, const fetch_record *r, buf *body, document *out);

/* For a repair, which has changed the tables by itself: works out every count and every host's time anew. */
void frontier_recount(frontier *f);
void frontier_recover_fetch(frontier *f, uint64_t number); /* See recovery.h. */
/* Queues a URL that has been through the door before and has lost its record or its version. False if it has
 * not. */
bool frontier_restore(frontier *f, const offer *o);

/* Begins a run, with `places` hosts at work at once. No request may leave before the next commit. */
void frontier_start(frontier *f, scheduler *s, unsigned places);
void frontier_listen_for_issuers(frontier *f, issuer_listener *listener, void *context);
/* Without one, nothing is rendered. */
void frontier_use_browser(frontier *f, const browser_port *port);
/* Takes a job that has come back. */
void frontier_settle(frontier *f, job *j);
/* Does a slice of the tasks and the merges; in a run, also places and feeds hosts. Gives the time by which
 * to call it again. */
usec frontier_step(frontier *f);
/* While it drains, it takes back every job that has not started, and feeds no more. */
void frontier_set_draining(frontier *f, bool is_draining);
/* Ends the run, once it has drained. */
void frontier_end(frontier *f);

typedef enum {
    FRONTIER_BUSY,
    FRONTIER_FINISHED, /* What is still queued is parked. */
    FRONTIER_AT_BUDGET,
    FRONTIER_DRAINED,
} frontier_phase;

frontier_phase frontier_get_phase(const frontier *f);
const char *frontier_spent_budget(const frontier *f); /* The option's name, or NULL. */
/* Whether it has URLs that it should be fetching now, if slowly. */
bool frontier_has_work_in_hand(const frontier *f);
/* Whether a host that has been paused during this run still has work. The run then waits for it. */
bool frontier_has_paused_work(const frontier *f);
size_t frontier_pages_in_browser(const frontier *f); /* Or waiting for it. */
bool frontier_is_offline(const frontier *f);         /* It is waiting for the network to come back. */
bool frontier_is_crowded(const frontier *f);         /* Hosts that are due find no place. */
/* For a run that stays after it has finished. */
void frontier_note_finished(frontier *f, bool is_finished);

/* Frontiers can share a crawl by slots. One that has a listener holds none until it is given them. */
void frontier_listen(frontier *f, event_listener *listener, void *context);
void frontier_adopt(frontier *f, const frontier_event *event);
/* Only once it has adopted the slot's events. Each of its hosts then waits out its pause. */
void frontier_hold(frontier *f, unsigned slot);
void frontier_let_go(frontier *f, unsigned slot);
bool frontier_slot_is_quiet(const frontier *f, unsigned slot); /* None of its jobs is out. */
/* How many frontiers there are, and the pages and bytes of the slots that the others hold. */
void frontier_set_peers(frontier *f, unsigned count, int64_t pages, int64_t bytes);
/* Has all that is known of a slot told again, and then EVENT_RESTATED with the mark. */
void frontier_restate(frontier *f, unsigned slot, uint64_t mark);
void frontier_cancel_marked_restates(frontier *f);
