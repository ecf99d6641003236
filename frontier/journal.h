/* frontier/journal.h: the records of a cluster's journal, as the frontier's own files write them.
 * On one machine, and while a record is being applied, these functions do nothing. */
#pragma once

#include "frontier/core.h"

/* These numbers travel between nodes. */
typedef enum {
    RECORD_OFFER = 1, /* visit, priority, lead, URL */
    RECORD_DONE,      /* steadiness, time of the check, a fetch record */
    RECORD_SKIP,      /* visit, reason, detail, lead, URL */
    RECORD_REVISIT,   /* visit, key */
    RECORD_HOST,      /* time, pace with times as what is left of them, name */
    RECORD_ASK,       /* hops, the asking origin, URL */
    RECORD_ANSWER,    /* hops, the asking origin, status, failure, location, file */
    RECORD_SEED,      /* priority, flags, URL: to be judged by the slot's holder */
    RECORD_ROOT,      /* key, domain */
    RECORD_ORDER,     /* JSON */
    RECORD_SNAPSHOT,  /* Nothing. What came before it will be purged. */
} record_kind;

bool slot_is_ours(const frontier *f, host_id id); /* Always, on one machine. */
int64_t pages_so_far(const frontier *f);          /* In the whole cluster. */

void journal_offer(frontier *f, const url *u, const discovery *l, uint32_t visit);
void journal_done(frontier *f, const url_key *key, const url_record *r, uint64_t number);
void journal_skip(frontier *f, const url_key *key, const skip_entry *entry, uint32_t visit);
void journal_revisit(frontier *f, const url_key *key, uint32_t visit);
void journal_host(frontier *f, const host *h);
void journal_ask(frontier *f, span asking_origin, const job *errand);
void journal_answer(frontier *f, const job *errand);
void journal_root(frontier *f, span key, uint32_t domain);
void journal_purge(frontier *f, unsigned slot, uint64_t up_to);

static inline scan slot_scan(table which, unsigned slot)
{
    return scan_prefix(which, (span){&(char){(char)slot}, 1});
}

/* membership.c */
void membership_load(frontier *f);
void membership_flush(frontier *f); /* At each commit. */
void membership_free(frontier *f);
/* snapshot.c. The first gives how many rows it looked at, for a chore whose value is `progress`. */
int snapshot_some(frontier *f, span key, span progress, int most);
void snapshot_if_due(frontier *f, unsigned slot);
