/* frontier/permissions.h: each origin's robots.txt: keeping it, and judging by it.
 * Parsed rules are cached, within a share of the memory. */
#pragma once

#include "frontier/hosts.h"
#include "frontier/rules.h"

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    map parsed;
    size_t bytes;
} permissions;

usec permission_expiry(const host *h, uint32_t origin);
verdict permission_judge(permissions *p, host *h, uint32_t origin, const url *u, buf *detail);
/* One on each line. Good until the next call. */
span permission_sitemaps(permissions *p, host *h, uint32_t origin);
void permission_install(permissions *p, host *h, uint32_t origin, span file, usec fetched_at);

/* Each lets go of parsed rules. */
void permissions_release(permissions *p, const host *h);
void permissions_release_all(permissions *p);
