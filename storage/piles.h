/* storage/piles.h: links that are safe on disk, but have not been entered in the tables yet.
 * Each slot has a pile, in the order of discovery. frontier/piles.h says why, and when they are merged. */
#pragma once

#include "storage/state.h"

typedef struct {
    url_key key;
    bool is_new;         /* Surely, and so it is among the crawl's counts already: */
    skip_reason skipped; /* as queued, or as skipped for this. */
    discovery discovery;
    usec modified;
    span url;
} pile_entry;

void pile_entry_encode(const pile_entry *e, buf *out);
/* False at the end of the row, which is marked bad if that came too soon. */
bool pile_entry_next(wire *row, pile_entry *out);
/* Adds its share of the counts, or with a sign of -1 takes it away. */
void pile_entry_count(const pile_entry *e, int sign, url_totals *totals, slot_counts *slot);

/* The first entry of a URL. It reads the slot's whole pile. */
bool pile_find(txn *t, const url_key *key, pile_entry *out);
