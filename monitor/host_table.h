/* monitor/host_table.h: hosts ranked by a measure, a page at a time. */
#pragma once

#include "monitor/view.h"

/* Keeps the `most` hosts with the greatest scores. Among equals, names decide. */
typedef struct {
    size_t most;
    buf entries;
} host_ranking;

void ranking_offer(host_ranking *r, const char *name, int64_t score);
json_t *ranking_finish(host_ranking *r, view *v); /* Gives their summaries, and frees the ranking. */

/* The question may have search, state, sort, limit and page; or `only`, a list of names. Gives {total, rest,
 * hosts, page}, where `rest` counts those from this page on, and `page` leads to the next. NULL on a wrong
 * value.
 */
json_t *host_table(view *v, const json_t *question, error *err);

/* For the nodes of a cluster: one table from a list of theirs, and one ranked list of summaries from two. */
json_t *host_tables_merge(const json_t *tables, size_t most);
void host_lists_merge(json_t *to, const json_t *from, size_t most);
