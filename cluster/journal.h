/* cluster/journal.h: the thread between a node's store and the journal. It sends the outbox, reads the
 * parts of the journal that the node holds, and finds out whether the node has nothing left to do. */
#pragma once

#include "cluster/control_stream.h"
#include "storage/store.h"

typedef struct journal journal;

typedef struct delivery {
    struct delivery *next, *prev;
    unsigned slot;
    uint64_t sequence; /* 0: all of the slot has now been delivered, as asked for under `grant`. */
    uint64_t grant;
    buf records;
    bool is_rewind; /* The journal has gone back, and every part comes again from its start. */
} delivery;

typedef struct {
    store *store;
    uint64_t stream_id;
    uint64_t acknowledged, bookmark, bookmark_time;
    const uint64_t *cursors; /* One for each part of the journal. */
    usec lease;
    void (*ring)(void *context); /* There is news for the writer. */
    void *context;
} journal_config;

journal *journal_start(nats *n, const journal_config *config, error *err); /* NULL on failure. */
void journal_stop(journal *j); /* Accepts NULL. Stop listening first. */

/* What the writer tells the journal thread, and what it learns in return. */
typedef struct {
    uint64_t grants[JOURNAL_PARTS]; /* Not 0 for each part that is to be read. */
    uint64_t last_row;              /* Committed, of the outbox. */
    bool is_idle;                   /* With everything that was delivered applied and committed. */
    bool is_in_a_hurry;
    bool is_behind; /* It has not applied all that was delivered. */
} journal_wants;

typedef struct {
    delivery *deliveries; /* The caller frees each with delivery_free. */
    uint64_t acknowledged, bookmark, bookmark_time;
    uint64_t idle_at; /* As in a heartbeat. */
    int64_t lag;
} journal_news;

void journal_exchange(journal *j, const journal_wants *wants, journal_news *news);
/* Whether NATS has lost the stream, so that the node must join anew. */
bool journal_is_gone(journal *j);
void delivery_free(delivery *d);

/* For a client: appends records to parts of the journal, and rings for them. `parts` has one buf for each,
 * and is emptied. */
bool journal_append(caller *c, buf *parts, error *err);
