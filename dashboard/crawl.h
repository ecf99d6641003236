/* dashboard/crawl.h: the crawl behind the dashboard: its questions and orders. Any thread may call these. */
#pragma once

#include "control/order.h"
#include "dashboard/config.h"

typedef struct watched_crawl watched_crawl;

watched_crawl *crawl_watch(const dashboard_config *config, error *err); /* NULL on failure. */
void crawl_reopen_if_replaced(watched_crawl *c);                        /* As by a compaction. */
void crawl_unwatch(watched_crawl *c);

/* Takes the question (monitor/answer.h). NULL on failure. */
json_t *crawl_ask(watched_crawl *c, json_t *question, buf *body, error *err);
bool crawl_order(watched_crawl *c, const order *o, order_result *result, error *err);
