/* frontier/settle.h: a job has come back. One transaction takes its page, its links, its leaving the queue
 * and the counters. */
#pragma once

#include "frontier/outlinks.h"
#include "frontier/robots_requests.h"

typedef struct {
    const frontier_env *env;
    url_states *urls;
    versions *versions;
    const offer_routes *routes;
    parking *parking;
    robots_requests *robots;
} settler;

void settle_job(const settler *s, host *h, const job *j);
