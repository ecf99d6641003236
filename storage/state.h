/* storage/state.h: the crawl as a whole: its counters, its clock and its stored settings. */
#pragma once

#include "base/slots.h"
#include "settings/settings.h"
#include "storage/urls.h"

/* Every count that follows from the URLs' records, so that `verify` can work it out again. */
#define URL_COUNTERS(X)                                                                                      \
    X(queued) X(fetched) X(pages) X(duplicates) X(failed) X(seeds_queued) X(revisits) X(shells) X(rendered)

typedef struct {
#define COUNTER_AS_FIELD(name) int64_t name;
    URL_COUNTERS(COUNTER_AS_FIELD)
    int64_t skipped[SKIP_COUNT];
} url_totals;

/* Adds a record's share, or with a sign of -1 takes it away. The caller counts the skips. */
void totals_count(url_totals *totals, const url_record *r, int sign);
json_t *totals_to_json(const url_totals *totals);

typedef struct {
    url_totals totals;
    int64_t hosts;                   /* That have had a URL queued. */
    int64_t requests, bytes;         /* Sent and received, robots.txt and retries too. */
    int64_t body_bytes;              /* On the wire, of all but robots.txt. */
    int64_t troubles[FAILURE_COUNT]; /* Requests that went wrong, by cause. */
    int64_t stored;                  /* Fetches whose bodies went into this folder. */
    int64_t next_skip, next_pile_row, run;
    bool fetching; /* A run began and did not end in order, so requests may be unrecorded. */
    bool finished;
    usec crashed_at; /* When that was last found. Every host's pause runs from then at the earliest. */

    /* The crawl's clock runs like the machine's steady one, and goes on between runs. These are the
     * readings of all three clocks at the last commit. */
    usec crawl_time, steady_time, wall_time;
    uint64_t boot_id;
} crawl_state;

/* The counts of one slot. Links in its pile that are surely new count as what they will become. */
typedef struct {
    slot_totals totals;
    int64_t skipped[SKIP_COUNT];
    int64_t records, piled; /* URLs in its tables, and links in its pile. */
} slot_counts;

/* Each takes SLOT_COUNT of them. False if they have yet to be counted, as in a folder of format 1. */
bool slot_counts_get(txn *t, slot_counts *out);
void slot_counts_put(txn *t, const slot_counts *slots);

/* All slots, but for those of a cluster's node that another has held since. What it has of those is stale. */
slot_set own_slots_get(txn *t);
void own_slots_put(txn *t, const slot_set *own);

void state_get(txn *t, crawl_state *out);
void state_put(txn *t, const crawl_state *s);

/* The crawl's clock now. It trusts the wall clock only across a reboot, and never goes back. */
usec state_time_at(const crawl_state *s, uint64_t boot_id, usec steady, usec wall);
usec state_time_now(const crawl_state *s);

json_t *stored_settings_get(txn *t); /* The caller owns it. Empty if there are none. */
void stored_settings_put(txn *t, const json_t *values);
/* The stored settings, with those that are given anew. NULL on failure. */
settings *stored_settings_load(store *s, const json_t *given, error *err);
