/* frontier/piles.h: links in bulk.
 *
 * LMDB copies a page for each key that a commit touches, and the links of a broad crawl touch keys all
 * over its tables. So a commit only appends them to the pile of their slot. A pile is merged, host by
 * host, when it has grown to a share of its slot's tables, so that each page is copied for many links; or
 * sooner, when a place at work is free and the pile has work for it. */
#pragma once

#include "frontier/door.h"

typedef struct {
    buf fresh;      /* What the next commit appends. */
    bool has_work;  /* For a host that may be short of it. */
    bool has_spare; /* For a host that had enough at the time. */
} pile;

typedef struct {
    const frontier_env *env;
    crawl_counts *counts;
    const door *door;
    pile slots[SLOT_COUNT];
    size_t fresh_bytes;
    unsigned next_slot;
    usec next_tidying;

    /* The merge that is under way. Its rows stay until its end, so after a crash it is done again. */
    struct {
        unsigned slot;
        uint64_t last_row;
        buf links, order;
        size_t done;
    } merge;
} link_piles;

void piles_add(link_piles *p, url_key key, const offer *o);
void piles_flush(link_piles *p); /* Before a commit. */
void piles_free(link_piles *p);

void piles_note_short_host(link_piles *p, host_id id);
/* After a start or new settings, any link may be work. */
void piles_expect_work(link_piles *p);
int64_t piles_count(const link_piles *p);

typedef enum {
    MERGE_GROWN,  /* The piles that have reached their share. */
    MERGE_NEEDED, /* Also those with work. */
    MERGE_ALL,
} merge_need;

/* Each does a slice of the work, and gives whether it found any. */
bool piles_merge_some(link_piles *p, merge_need need);
bool piles_merge_slot(link_piles *p, unsigned slot);
