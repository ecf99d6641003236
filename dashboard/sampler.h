/* dashboard/sampler.h: a sample of the crawl's totals each second, for the charts and the streams of events.
 * Any thread may ask for them. */
#pragma once

#include "dashboard/crawl.h"

typedef struct sampler sampler;

sampler *sampler_start(watched_crawl *crawl, error *err); /* NULL on failure. */
void sampler_release_waiters(sampler *s);
void sampler_stop(sampler *s);

/* Waits for a sample after the one numbered *seen, and gives {totals, history}, where the history is a list
 * at first, and then only its newest item. NULL once the waiters are released. */
json_t *sampler_next(sampler *s, uint64_t *seen);
/* The same without a wait, and with the history after a time in milliseconds. NULL on failure. */
json_t *sampler_since(sampler *s, json_int_t time, error *err);
/* If a page is asking for those, waits until it will have learnt how the run has ended. */
void sampler_let_watchers_see_the_end(sampler *s);
