/* frontier/rules.h: the rules that the user's settings make. They remember nothing, so they are asked at
 * the door, and again when a URL's turn comes. */
#pragma once

#include "frontier/env.h"

typedef struct {
    skip_reason reason;
    span detail;
} verdict;

/* A check needs only the headers of an asset that has no links. */
static inline bool takes_any_type(const settings *s, unsigned flags)
{
    return flags & (FOUND_AS_SITEMAP | FOUND_AS_PART | (s->checks ? 0 : FOUND_AS_ASSET));
}

verdict rules_judge(const frontier_env *env, const url *u, const discovery *d);
/* In a check, what lies beyond the crawl's reach is fetched all the same, but its links are not followed. */
bool rules_only_probe(const frontier_env *env, const url *u, const discovery *d);
