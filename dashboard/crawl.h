/* dashboard/crawl.h: the crawl behind the dashboard: questions, orders, and a sample of its totals each
 * second. Any thread may call these. */
#pragma once

#include "control/order.h"
#include "dashboard/config.h"

typedef struct watched_crawl watched_crawl;

watched_crawl *crawl_watch(const dashboard_config *config, error *err); /* NULL on failure. */
void crawl_release_waiters(watched_crawl *c);
void crawl_unwatch(watched_crawl *c);

/* Takes the question (monitor/answer.h). NULL on failure. */
json_t *crawl_ask(watched_crawl *c, json_t *question, buf *body, error *err);
bool crawl_order(watched_crawl *c, const order *o, order_result *result, error *err);

/* Waits for a sample after the one numbered *seen, and gives {totals, history}, where the history is a list
 * at first, and then only its newest item. NULL once the waiters are released. */
json_t *crawl_next_sample(watched_crawl *c, uint64_t *seen);
/* The same without a wait, and with the history after a time in milliseconds. NULL on failure. */
json_t *crawl_samples_since(watched_crawl *c, json_int_t time, error *err);
/* If a page is asking for those, waits until it will have learnt how the run has ended. */
void crawl_let_watchers_see_the_end(watched_crawl *c);
