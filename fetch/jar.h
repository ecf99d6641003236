/* fetch/jar.h: a host's cookies, between its requests.
 *
 * A cookie can change every later page, as a choice of language does. So a site's own cookies are held back
 * unless it shows that it needs them: they go along the redirects that set them, and with one more try of a
 * request that was turned away. If that gives a page, they are kept. libcurl parses and matches them. */
#pragma once

#include "base/json.h"
#include "fetch/request.h"

typedef struct {
    access_rules *access;
    json_t *kept, *held; /* Lines of a cookies.txt, by domain, path and name. */
    bool has_login;      /* The user has given cookies for this host, */
    bool has_lost_login; /* and the server has taken one away. */
    bool sends_held, is_on_trial;
    bool was_renewed;   /* The last reply gave a kept cookie another value. */
    bool was_switched;  /* The last cookie came from a link that makes a choice and redirects, and not from a
                           gate. */
    span given;         /* The value of the user's Cookie header. */
    unsigned trials[2]; /* After redirects, and after refusals. */
    uint64_t trial;     /* A hash of the URL that is to go once more, or 0. */
    uint64_t wall;      /* A hash of the small page that it gave, or 0. */
    unsigned vain_renewals;
    size_t bytes;
} cookie_jar;

/* For a new handle. */
void jar_open(cookie_jar *jar, access_rules *access, span host, CURL *easy);
void jar_close(cookie_jar *jar);

void jar_prepare(cookie_jar *jar, CURL *easy, const fetch_request *request, span given);
/* Gives whether the request should go once more, with the cookies that were held back. */
bool jar_conclude(cookie_jar *jar, CURL *easy, const fetch_request *request, fetch_reply *reply);
