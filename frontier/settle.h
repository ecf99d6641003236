/* frontier/settle.h: a job has come back. One transaction takes its page, its links, its leaving the queue
 * and the counters. */
#pragma once

#include "frontier/parts.h"
#include "frontier/renders.h"

typedef struct {
    const frontier_env *env;
    url_states *urls;
    versions *versions;
    const offer_routes *routes;
    parking *parking;
    robots_requests *robots;
    renders *renders;
    page_parts *parts;
} settler;

/* Each takes the job: one from its host, or a page from the browser. */
void settle_job(const settler *s, host *h, job *j);
void settle_rendered(const settler *s, job *j);
