/* frontier/part_cache.h: what pages in the browser have asked for is stored as assets, and the store serves
 * as their cache. */
#pragma once

#include "frontier/outlinks.h"

typedef struct {
    const frontier_env *env;
    versions *versions;
    const offer_routes *routes;
    usec run_began;
    uint64_t last_before_run; /* In the log. */
} part_cache;

void part_cache_start(part_cache *c);
/* Fills in the job's reply, if a fresh one is stored. */
bool part_cache_answer(const part_cache *c, job *j);
/* Each sets for how long the browser may keep the reply too. */
void part_cache_store(const part_cache *c, job *j);
