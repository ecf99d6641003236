/* replication/replica.h: a frontier's events to the journal and back. No network, no clock.
 *
 * Each event goes into the outbox in the transaction that holds its cause, so whoever has a replica commits
 * through it. On one machine it only passes that call on. */
#pragma once

#include "frontier/frontier.h"
#include "replication/membership.h"

typedef struct replica replica;

replica *replica_new(frontier *f);
void replica_free(replica *r); /* Accepts NULL. */
frontier *replica_frontier(const replica *r);
const membership *replica_membership(const replica *r);

usec replica_commit_due(const replica *r);
bool replica_commit(replica *r, error *err);
/* For the caller of long work, between its slices. */
bool replica_commit_if_heavy(replica *r, error *err);

/* A folder that is new to this journal puts all that it has in it. */
void replica_join(replica *r, uint64_t cluster_id, const char *crawl, const char *node);
/* The journal has gone back, and will give its numbers out anew. */
void replica_rewind(replica *r);
void replica_note_acknowledged(replica *r, uint64_t row, uint64_t bookmark, uint64_t bookmark_time);
void replica_note_own(replica *r, unsigned slot, bool is_own);
/* The last row of the outbox that may be sent. */
uint64_t replica_committed_row(const replica *r);
bool replica_has_uncommitted(const replica *r); /* Records that are in no row yet. */
/* Whether an order or a longer pause has yet to be acknowledged. */
bool replica_has_urgent_news(const replica *r);

/* Gives false while it has more to do, and is then called again with the same order. */
typedef bool order_listener(void *context, const json_t *order);

/* Applies a message of the journal, and takes what it has applied off *records. False: commit if that is due,
 * and call it again. An order goes to the listener once, however often the journal gives it. */
bool replica_apply(replica *r, unsigned slot, uint64_t sequence, span *records, order_listener *listener,
                   void *context);
/* For a slot that is held: has it restated if the journal holds far more of it than that would. */
void replica_snapshot_if_due(replica *r, unsigned slot);
void replica_broadcast(replica *r, const json_t *order);

/* An object whose names are the other nodes that keep pages which this folder counts as fetched. */
const json_t *replica_keepers(const replica *r);
/* From now on, what that node fetched before the time counts as not fetched. */
void replica_forget_node(replica *r, const char *node, usec wall);
bool replica_is_forgotten(const replica *r, const fetch_record *fetch);
