/* monitor/status.h: the state of a crawl, as JSON. */
#pragma once

#include "monitor/view.h"

/* The counters alone, which take no time. */
json_t *status_totals(view *v);
/* The same, with what a walk over the hosts adds. */
json_t *status_full(view *v);

/* Adds one node's own status, which may be NULL, to its cluster's. */
void status_merge(json_t *status, const json_t *own);
