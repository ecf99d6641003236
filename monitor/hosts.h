/* monitor/hosts.h: how one host stands. */
#pragma once

#include "monitor/view.h"

/* Appends why a host's queue cannot move now, if it is parked or over its budget. */
bool host_add_obstacle(const view *v, const host_record *h, buf *out);
/* One word for the same: blocked, paused, done, spent, parked, waiting or running. */
const char *host_state(const view *v, const host_record *h);
usec host_pause(const view *v, const host_record *h);
/* How long its queue takes at its present pause. */
usec host_time_needed(const view *v, const host_record *h);

json_t *host_summary(const view *v, const host_record *h);
/* With its origins, its robots.txt and its next URLs. NULL if the crawl has no such host. */
json_t *host_detail(view *v, span typed_name, error *err);
