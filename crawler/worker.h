/* crawler/worker.h: one event loop that takes jobs from the scheduler, fetches and reads them, and
 * puts them in the inbox. It keeps no state of the crawl. */
#pragma once

#include "crawler/inbox.h"
#include "crawler/partials.h"
#include "fetch/fetcher.h"
#include "schedule/scheduler.h"

typedef struct worker worker;

typedef struct {
    unsigned number, count; /* Which of how many. */
    fetch_config fetch;
    size_t cache_bytes, largest_held;
    partials *partials;
    scheduler *scheduler;
    inbox *inbox;
    usec clock_offset; /* From the steady clock to the crawl's. */
} worker_config;

worker *worker_start(const worker_config *config, error *err);
/* Both accept NULL. Stop every worker before any is freed, since they wake each other. */
void worker_stop(worker *w);
void worker_free(worker *w);

void worker_wake(worker *w); /* From any thread. */
/* Requests that have no time limit, and so may never end, are taken back in a moment. */
void worker_wind_down(worker *w);
