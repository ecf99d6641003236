/* dashboard/guard.h: who may see the dashboard, and who may change the crawl through it. */
#pragma once

#include "dashboard/http.h"

/* NULL if the request may go on, or else why not. */
const char *guard_refusal(const request *r, bool changes, unsigned *status);
void guard_add_headers(const request *r, struct MHD_Response *to);
