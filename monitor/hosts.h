/* monitor/hosts.h: hosts as JSON: one in full, or the top of a table of them. */
#pragma once

#include "monitor/view.h"

/* Appends why a host's queue cannot move now, if it is parked or over its budget. */
bool host_add_obstacle(const view *v, const host_record *h, buf *out);
/* How long its queue takes at its present pause. */
usec host_time_needed(const view *v, const host_record *h);

json_t *host_summary(const view *v, const host_record *h);
/* With its origins, its robots.txt and its next URLs. NULL if the crawl has no such host. */
json_t *host_detail(view *v, span typed_name, error *err);

/* Keeps the `most` hosts with the greatest scores. */
typedef struct {
    size_t most;
    buf entries;
} host_ranking;

void ranking_offer(host_ranking *r, host_id id, int64_t score);
json_t *ranking_finish(host_ranking *r, view *v); /* Gives their summaries, and frees the ranking. */

/* `sort` is queued, fetched, failed, pause or name. Gives {total, hosts}. */
json_t *host_table(view *v, span search, span sort, size_t most);

/* For the nodes of a cluster: one table from a list of theirs, and one ranked list of summaries from two. */
json_t *host_tables_merge(const json_t *tables, span sort, size_t most);
void host_lists_merge(json_t *to, const json_t *from, span sort, size_t most);
