/* frontier/core.h: what the files of the frontier share with each other, and with no one else. */
#pragma once

#include "base/map.h"
#include "dedup/bloom.h"
#include "dedup/keys.h"
#include "frontier/shared.h"
#include "robots/robots.h"
#include "storage/bodies.h"
#include "storage/lookup.h"

/* What is known about an origin only while its host is in memory. */
typedef struct {
    robots *rules;
    uint64_t next_place; /* Of the first entry that has not been fed. */
    bool awaits_robots;
    usec failed_at;
} origin_work;

typedef struct host {
    map_node node;
    struct host *prev, *next; /* Among those to tend. */
    host_record record;
    buf work; /* Of origin_work, one for each origin. */
    bool is_dirty, needs_tending;

    bool is_seated;
    unsigned seat;
    unsigned jobs_out, pages_out;
    bool is_draining; /* Its jobs were recalled. Feeding starts over once the last is back. */
    job *errands;     /* Requests for robots.txt that are yet to be fed. */
    usec seated_at, not_before, order;
    scan revisits_fed;
    bool revisit_is_next; /* Revisits and new URLs take turns. */
    host_settings settings;
} host;

typedef struct {
    membership member;
    bool is_dirty, is_replaying, has_let_go;
    buf outbox, record; /* What the next commit adds, and the record that is being made. */
    uint64_t last_row, urgent_row, acknowledged_lately, acknowledged_long_ago;
    usec next_ageing;
    unsigned page_slot; /* Of the page whose links are being offered. */
    uint64_t source_number;
    buf source;
    json_t *forgotten; /* For each node, up to when. */

    slot_set held;
    usec held_since[SLOT_COUNT];
    unsigned jobs_out[SLOT_COUNT];
    slot_totals totals[SLOT_COUNT];
    unsigned nodes;
    int64_t pages_elsewhere;
} cluster_part;

struct frontier {
    store *store;
    txn *txn;
    settings *settings;
    crawl_state state;
    usec now, commit_due;
    bool has_failed;
    error failure;

    uint64_t last_fetch;
    pack_writer packs;
    coder *coder;
    bloom *seen;
    scan seen_fill; /* The filter is bypassed until this has read every key. */
    bool seen_is_whole;
    struct {
        buf name;
        host_id host, domain; /* The latter is 0 until it is needed. */
    } named;

    map hosts;
    buf dirty_hosts; /* Of host *. */
    host *to_tend;
    size_t rules_bytes;

    scheduler *scheduler; /* NULL outside a run. */
    unsigned seats, seated;
    uint64_t jobs_out;
    size_t job_bytes;
    scan waiting, parked; /* How far the hosts that are due have been taken. */
    scan review;          /* A new run, or new settings, may give those that are not yet due another time. */
    usec judging_paid_until;
    bool is_reviewing, is_crowded, has_waiting, has_chores, is_short_of_budget, is_winding_down, was_steered;

    usec last_reply_at;
    bool is_offline;
    unsigned notices;
    json_t *parkings; /* Texts about those that frontier_take_parkings has not given yet. */

    cluster_part cluster;
};

/* frontier.c: whether the open transaction holds as much memory as it should. */
bool is_heavy(const frontier *f);
void set_scheduler_limits(frontier *f);

/* hosts.c: the cache of hosts. A pointer to one without a seat is good until the next checkpoint. */
host_id named_host(frontier *f, span name);
host_id named_domain(frontier *f, span name);
host *host_find(frontier *f, host_id id);
host *host_for(frontier *f, const url *u); /* Makes it if there is none. */
uint32_t host_find_origin(const host *h, const url *u);
uint32_t host_origin_for(frontier *f, host *h, const url *u);
void host_touch(frontier *f, host *h);
void host_count(frontier *f, host *h); /* Among the crawl's hosts, if it is not yet. */
void hosts_flush(frontier *f);
void hosts_trim(frontier *f, size_t keep);
void hosts_free(frontier *f);

static inline origin_work *host_work(const host *h, uint32_t origin)
{
    return BUF_ITEMS(h->work, origin_work) + origin;
}

/* ledger.c: every change of a URL's state, with its entries and counters. *r is the present record,
 * zeroed for a new URL, and is updated. */
bool ledger_find(frontier *f, const url_key *key, url_record *r);
void ledger_queue(frontier *f, const url_key *key, url_record *r, const url *u, const queue_entry *entry);
void ledger_skip(frontier *f, const url_key *key, url_record *r, const url *u, const skip_entry *entry);
/* For a URL that was on its way to be fetched. That uses up its visit. */
void ledger_skip_at_turn(frontier *f, const url_key *key, url_record *r, const url *u,
                         const skip_entry *entry);
/* Leaves the queue or the skips unless `next` is in the same state. */
void ledger_update(frontier *f, const url_key *key, url_record *r, const url_record *next);
/* The URL and the lead of a record, copied into *text. */
bool ledger_recall(frontier *f, const url_key *key, const url_record *r, buf *text, url *u, discovery *l);
void seen_start(frontier *f);
void seen_fill_some(frontier *f);

/* judge.c */
typedef struct {
    skip_reason reason;
    span detail;
} verdict;

/* By the settings and the scope. Asked at the door, and again when a URL's turn comes. */
verdict judge_rules(frontier *f, const url *u, const discovery *l);

/* traps.c. The first keeps counts, so it is asked only about a URL that would otherwise get in. */
skip_reason traps_judge(frontier *f, const offer *o);
bool traps_is_barren(frontier *f, const url *u, const discovery *l);
void traps_note_page(frontier *f, const url *u, bool is_duplicate);

/* scope.c */
bool scope_covers(frontier *f, const url *u);
void scope_add_seed(frontier *f, const url *seed);
/* For the place where a seed's redirects end. */
void scope_add_landing(frontier *f, const url *landing, const discovery *l);
void scope_rebuild(frontier *f);
span chain_start(frontier *f, const discovery *l); /* The seed that redirects led from. */

/* admit.c: judges a skipped URL anew. */
skip_reason admit_again(frontier *f, const url_key *key, url_record *r, const offer *o);

/* Makes *l the better of two ways to one URL. False if it adds nothing to the record's. */
bool merge_discoveries(const frontier *f, const url_record *r, discovery *l);
bool is_no_sitemap(frontier *f, const url_record *r, const discovery *l);
void admit_improve(frontier *f, const url_key *key, url_record *r, const offer *o);
void admit_note_seed(frontier *f, const offer *o);

/* follow.c: where a stored fetch leads. `links` is as in a job. */
void follow_fetch(frontier *f, uint64_t number, const fetch_record *r, const url *u, span links);
/* For a fetch that is not stored. */
void follow_links_of(frontier *f, const job *j);
void follow_stored_fetch(frontier *f, uint64_t number);
void follow_retry(frontier *f, const url_key *key, const url *target);

/* chores.c: long work that is done a little at a time, and survives a crash. */
void chore_judge_all(frontier *f);
void chore_judge_domain(frontier *f, uint32_t domain); /* 0 means all. */
void chore_snapshot(frontier *f, unsigned slot, uint64_t up_to);
/* Their purges go by numbers that the journal no longer has, or gives out anew. */
void chores_drop_purging_snapshots(frontier *f);
void chore_follow(frontier *f, uint64_t number, bool pending);
void chore_schedule_all(frontier *f);
usec chores_do_some(frontier *f); /* Gives when there is more to do, or NEVER. */

/* revisits.c: a host's second queue, of URLs to fetch again, in the order of their times. */
void revisit_schedule(const frontier *f, url_record *r, bool has_changed); /* Just after a visit. */
int64_t revisit_time(const frontier *f, const url_record *r); /* By --refresh, in seconds; or 0. */
void revisit_reschedule(frontier *f, const url_key *key);     /* After a change of --refresh. */
void revisit_note_modified(frontier *f, const url_key *key, url_record *r, usec modified);
void revisit_at(frontier *f, const url_key *key, url_record *r, usec time);
void revisits_note_first(frontier *f, host *h);
job *revisits_take(frontier *f, host *h); /* The next that is due, or NULL. */

/* versions.c: stores a fetch as *record, and works out what it did to its page. Gives its number, or 0 if it
 * showed nothing new. */
uint64_t store_fetch(frontier *f, const job *j, const url_key *key, url_record *r, const discovery *l,
                     fetch_record *record);
uint64_t log_append(frontier *f, const fetch_record *record);

/* turns.c: which hosts have seats. */
void host_wake(frontier *f, host *h); /* Something about it has changed. */
void host_recall(frontier *f, host *h);
void host_job_returned(frontier *f, host *h, const job *j);
usec turns_step(frontier *f);
void turns_recall_all(frontier *f);

/* feed.c */
void feed_host(frontier *f, host *h);
int64_t pages_left(const frontier *f);

/* permission.c: each origin's robots.txt. */
usec robots_expiry(const host *h, uint32_t origin);
void robots_release(frontier *f, host *h);
bool robots_are_heavy(const frontier *f); /* Whether parsed rules take more memory than their share. */
verdict robots_judge(frontier *f, host *h, uint32_t origin, const url *u, buf *detail);
void robots_request(frontier *f, host *h, uint32_t origin);
void robots_run_errand(frontier *f, job *errand);
void robots_settle(frontier *f, const job *j);
/* Ends the errands of a host that cannot run them. */
void robots_drop_errands(frontier *f, host *h);
void robots_offer_sitemaps(frontier *f, host *h, uint32_t origin);

/* parking.c: origins that fail. */
bool origin_is_parked(const frontier *f, const origin_record *o);
usec origin_ready_at(const frontier *f, const origin_record *o);
void origin_wait_until(frontier *f, host *h, uint32_t origin, usec time);
void origin_note_reply(frontier *f, host *h, uint32_t origin, bool is_healthy);
void origin_note_trouble(frontier *f, host *h, uint32_t origin, const job *j);
/* The next form to try of a seed that had no scheme, if this origin's trouble calls for one. */
bool origin_fallback(const frontier *f, const host *h, uint32_t origin, span target, buf *out);
usec retry_wait(uint32_t failures);
