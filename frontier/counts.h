/* frontier/counts.h: the crawl's counters, in all and by slot. */
#pragma once

#include "storage/piles.h"

typedef struct {
    crawl_state state;
    slot_counts slots[SLOT_COUNT];
} crawl_counts;

/* False if the slots had to be counted, as in a folder of format 1. */
bool counts_load(crawl_counts *c, txn *t);
void counts_store(const crawl_counts *c, txn *t);
/* Counts the slots anew, from the records of hosts, the skips and the piles. */
void counts_rebuild_slots(crawl_counts *c, txn *t);

/* A URL's record has changed. Gives by how much the totals have. */
url_totals counts_shift(crawl_counts *c, host_id id, const url_record *was, const url_record *is);
void counts_add_skip(crawl_counts *c, host_id id, skip_reason reason, int sign);
void counts_add_piled(crawl_counts *c, const pile_entry *e, int sign);
void counts_add_host(crawl_counts *c, host_id id);
void counts_add_bytes(crawl_counts *c, host_id id, int64_t bytes);
