/* fetch/fetcher.h: HTTP requests on one event loop, by libcurl.
 *
 * A request goes out exactly once, follows no redirect and decodes nothing. It runs in a numbered
 * session, which holds what one host's requests share: the connection, the pinned address, cookies. */
#pragma once

#include "fetch/request.h"

#include <uv.h>

typedef struct fetcher fetcher;

/* Call once, before any thread starts. */
void fetch_setup(void);

fetcher *fetcher_new(uv_loop_t *loop, const fetch_config *config, const fetch_listener *listener);
/* Hands the tags of what is in flight to `drop`. The last of the memory goes when the loop next runs. */
void fetcher_close(fetcher *f, void (*drop)(void *tag));

void fetcher_start(fetcher *f, const fetch_request *request);
/* Ends requests in flight, as withdrawn: all, or those that have no time limit. */
void fetcher_abort(fetcher *f, bool only_patient);
