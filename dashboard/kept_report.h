/* dashboard/kept_report.h: the report reads every page, so it is made in the background, and then paged and
 * searched in memory. Any thread may use it. */
#pragma once

#include "base/json.h"
#include "dashboard/config.h"

typedef struct kept_report kept_report;

kept_report *kept_report_new(const dashboard_config *config);
void kept_report_free(kept_report *k); /* Accepts NULL. */

/* The question has section, search, offset, limit and anew. Gives {making, made_at, failure, counts, kept,
 * total, items}. It begins a report if there is none. */
json_t *kept_report_ask(kept_report *k, const json_t *question);
