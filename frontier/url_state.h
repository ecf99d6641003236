/* frontier/url_state.h: the one place where a URL's state changes. Its record, its entry in the queue or
 * among the skips, its revisit and all the counters change together, and each step is asserted. */
#pragma once

#include "frontier/hosts.h"
#include "frontier/seen.h"

typedef struct {
    const frontier_env *env;
    crawl_counts *counts;
    host_cache *hosts;
    seen_filter *seen;
} url_states;

/* A URL with its present record, which each step updates. */
typedef struct {
    url_key key;
    url_record record;
} known_url;

typedef enum {
    STEP_ADMIT,   /* The door has judged a URL that is new or skipped. */
    STEP_TURN,    /* Its turn in the queue or among the revisits has come, and this came of it. */
    STEP_REQUEUE, /* It is to be fetched anew. */
    STEP_ADOPT,   /* Another frontier has dealt with it. */
    STEP_AMEND,   /* Its state stays. */
} url_step;

/* False, with a zeroed record, for a URL that has none. */
bool url_find(url_states *us, url_key key, known_url *out);
/* The URL and the discovery of a record, copied into *text. */
bool url_recall(url_states *us, const known_url *k, buf *text, offer *out);

void url_queue(url_states *us, url_step step, known_url *k, uint32_t visit, const url *u,
               const queue_entry *entry);
void url_skip(url_states *us, url_step step, known_url *k, uint32_t visit, const url *u,
              const skip_entry *entry);
/* For the other states, and for a record whose state stays. */
void url_update(url_states *us, url_step step, known_url *k, url_record next);
/* Its turn has come, and it is skipped. That uses up its visit. */
void url_skip_at_turn(url_states *us, known_url *k, const url *u, skip_entry entry);
/* A better way to it has turned up. */
void url_rediscover(url_states *us, known_url *k, const discovery *d);
/* As if it had never been fetched, so that a visit that finds it unchanged still stores it. */
void url_drop_version(url_states *us, known_url *k);
void url_set_revisit(url_states *us, known_url *k, int64_t seconds);
void url_note_first_revisit(url_states *us, host *h);
