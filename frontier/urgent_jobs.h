/* frontier/urgent_jobs.h: jobs that go ahead of their host's queue, because others wait for them. They live
 * only in memory. */
#pragma once

#include "frontier/hosts.h"
#include "frontier/job.h"

typedef struct {
    host_cache *hosts;
    map by_host;
} urgent_jobs;

void urgent_add(urgent_jobs *u, host *h, job *j, bool goes_first);
unsigned urgent_count(const urgent_jobs *u, const host *h);
job *urgent_take(urgent_jobs *u, host *h); /* NULL if it has none. */
void urgent_free(urgent_jobs *u);
