/* frontier/hosts.h: the hosts that are in memory: those in use, and a bounded cache of others.
 * A record that has changed is written once, at the commit. A pointer to a host is good until then. */
#pragma once

#include "base/map.h"
#include "frontier/counts.h"
#include "frontier/env.h"
#include "storage/hosts.h"

typedef struct host {
    map_node node;
    struct host *prev, *next; /* Among the woken. */
    host_record record;
    host_settings settings;
    host_id domain; /* 0 until host_domain_id has needed it. */
    bool is_dirty, is_woken;
    unsigned pins;     /* It stays in memory while it has any. */
    bool is_active;    /* It has a place at work. */
    bool needs_recall; /* What it has been fed no longer holds. */
    bool has_part_out;
    unsigned rendering; /* Its pages that are in the browser, or wait for it. */
    unsigned last_place;
    usec order; /* Of a seed, until its first turn. */
} host;

typedef struct {
    const frontier_env *env;
    crawl_counts *counts;
    map all;
    buf dirty; /* Of host *. */
    host *woken;
    bool has_longer_pause; /* That has to be committed at once. */
} host_cache;

host *hosts_peek(const host_cache *c, host_id id); /* NULL unless it is in memory. */
host *hosts_find(host_cache *c, host_id id);       /* NULL if the crawl has none. */
host *hosts_make(host_cache *c, const url *u);     /* Finds it, or else makes it. */
uint32_t hosts_make_origin(host_cache *c, host *h, const url *u);

void hosts_touch(host_cache *c, host *h);
/* Its work has changed, so when it is due must be worked out again. */
void hosts_wake(host_cache *c, host *h);
host *hosts_next_woken(host_cache *c);
void hosts_recall(host_cache *c, host *h);

void hosts_count(host_cache *c, host *h); /* Among the crawl's hosts, if it is not yet. */
void hosts_raise_bytes(host_cache *c, host *h, uint64_t bytes);
void hosts_tell_pause(const frontier_env *env, host_id id, const host_record *record);
void hosts_tell_bytes(const frontier_env *env, host_id id, const host_record *record);
void hosts_note_longer_pause(host_cache *c, host *h);
void hosts_read_settings(host_cache *c);

void hosts_flush(host_cache *c);
void hosts_trim(host_cache *c, size_t keep);
void hosts_free(host_cache *c);

host_id host_domain_id(host *h);
/* How many URLs keep it busy while the writer is away, committing. */
int64_t host_window(const host *h);
/* How many more of its pages may be fetched while some wait for the browser. */
int64_t host_render_room(const host *h);
bool host_is_short_of_work(const host *h);
