/* monitor/status.h: the state of a crawl, as JSON. docs/api.md has the members. */
#pragma once

#include "monitor/view.h"

/* The counters alone, which take no time. */
json_t *status_totals(view *v);
/* The same, with what a walk over the hosts adds. */
json_t *status_full(view *v);
