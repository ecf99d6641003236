/* fetch/request_headers.h: the headers of a request: ours, the user's in their place, the login, the
 * signature. */
#pragma once

#include "fetch/request.h"

typedef struct {
    buf shown;   /* All but the credentials. */
    buf cookies; /* The user's Cookie header, which is for the jar to send. */
    struct curl_slist *list;
    bool is_usual; /* It has only what every request has. */
    bool has_login;
} request_headers;

/* Puts them in the handle, which borrows them until the next call. */
void request_headers_set(request_headers *h, CURL *easy, const fetch_config *config,
                         const fetch_request *request);
void request_headers_free(request_headers *h);
