/* frontier/seen.h: a Bloom filter of the URLs that have a record or lie in a pile. It is filled in the
 * background of each run, and anew when it is outgrown. */
#pragma once

#include "dedup/bloom.h"
#include "frontier/env.h"

typedef struct {
    const frontier_env *env;
    bloom *bloom; /* NULL outside a run. */
    scan fill;
    bool is_whole;
} seen_filter;

void seen_start(seen_filter *s, uint64_t keys);
/* Gives whether there is more to do. */
bool seen_fill_some(seen_filter *s);
void seen_free(seen_filter *s);

bool seen_rules_out(const seen_filter *s, const url_key *key);
/* Adds the key, and gives whether it is surely new. */
bool seen_add(seen_filter *s, const url_key *key);
