/* frontier/shared.h: a frontier that is one node's part of a cluster's.
 *
 * It fetches only from the slots that it holds. All that another node would need in order to carry
 * on goes, in the same transaction, into an outbox, and from there to the journal. Records are
 * idempotent: for each URL the highest visit wins. There is no network here. */
#pragma once

#include "base/slots.h"
#include "frontier/frontier.h"

/* What a folder remembers of its cluster. */
typedef struct {
    uint64_t cluster_id; /* 0 for a crawl on one machine. */
    uint64_t folder_id;
    char crawl[64], node[64];
    uint64_t acknowledged; /* The last outbox row that the journal has taken. */
    uint64_t bookmark,
        bookmark_time;               /* A message of the journal, by which to notice that it has gone back. */
    uint64_t cursors[JOURNAL_PARTS]; /* How far each part has been applied. */
    uint64_t unsnapped[JOURNAL_PARTS]; /* Records since its last snapshot. */
} membership;

const membership *frontier_membership(const frontier *f);
/* A folder that is new to this cluster puts all that it has in the journal. */
void frontier_join(frontier *f, uint64_t cluster_id, const char *crawl, const char *node);
/* The journal has gone back, and will give its numbers out anew. */
void frontier_rewind(frontier *f);
void frontier_note_acknowledged(frontier *f, uint64_t row, uint64_t bookmark, uint64_t bookmark_time);
/* The last row of the outbox, and whether there is more that is not committed. */
uint64_t frontier_outbox_end(const frontier *f, bool *has_more);

/* Whether an order or a longer pause has yet to be acknowledged. */
bool frontier_has_urgent_news(const frontier *f, uint64_t acknowledged);

typedef void order_listener(void *context, const json_t *order);

/* Applies one message of the journal. Orders go to the listener. */
void frontier_replay(frontier *f, unsigned slot, uint64_t sequence, span records, order_listener *listener,
                     void *context);

/* Only after the slot's journal has been replayed. Each of its hosts then waits out its pause. */
void frontier_hold(frontier *f, unsigned slot);
void frontier_let_go(frontier *f, unsigned slot);
bool frontier_slot_is_quiet(const frontier *f, unsigned slot); /* None of its jobs is out. */
const slot_totals *
frontier_slot_totals(const frontier *f); /* One for each slot; true of those that are held. */
void frontier_set_peers(frontier *f, unsigned nodes, int64_t pages_elsewhere);

void frontier_broadcast(frontier *f, const json_t *order);
/* From now on, what that node fetched before the time counts as not fetched. */
void frontier_forget_node(frontier *f, const char *node, usec wall);
/* Queues a URL again if its version is a forgotten node's. */
bool frontier_requeue_if_forgotten(frontier *f, const url_key *key, const fetch_record *r);

/* For a client with no folder: each appends one record of the journal. */
void journal_record_order(buf *records, const json_t *order);
void journal_record_seed(buf *records, const offer *seed);
