/* dashboard/guard.h: who may see the dashboard, and who may change the crawl through it. */
#pragma once

#include "dashboard/http.h"

/* NULL if the request may go on, or else why not. */
const char *guard_refusal(const request *r, const char *path, bool changes, unsigned *status);
void guard_add_headers(struct MHD_Response *to);

/* A link cannot send a header, and the token must not stay in a browser's list of downloads. A ticket stands
 * in for it there, for a minute or two. */
#define DOWNLOAD_PATH "/api/export"
json_t *guard_make_ticket(const request *r);
