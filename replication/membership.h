/* replication/membership.h: what a folder remembers of its cluster. */
#pragma once

#include "base/slots.h"
#include "storage/txn.h"

typedef struct {
    uint64_t cluster_id; /* 0 for a crawl on one machine. */
    uint64_t folder_id;
    char crawl[64], node[64];
    uint64_t last_row, acknowledged; /* Of the outbox: its last, and the last that the journal has taken. */
    uint64_t bookmark,
        bookmark_time;               /* A message of the journal, by which to notice that it has gone back. */
    uint64_t cursors[JOURNAL_PARTS]; /* How far each part has been applied. */
    uint64_t unsnapped[JOURNAL_PARTS]; /* Records since its last snapshot. */
    slot_set own;                      /* See own_slots_get. */
} membership;

void membership_get(txn *t, membership *out);
void membership_put(txn *t, const membership *m);
