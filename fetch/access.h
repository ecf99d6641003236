/* fetch/access.h: ways in: proxies, a browser's cookies, and the key that signs. Any thread may use the
 * rules. */
#pragma once

#include "fetch/signer.h"
#include "settings/settings.h"

#include <curl/curl.h>

typedef struct access_rules access_rules;

access_rules *access_new(const settings *s, error *err); /* NULL on failure. */
void access_free(access_rules *a);                       /* Accepts NULL. */

/* The proxy's URL, which lasts as long as the rules, or NULL. */
const char *access_proxy_for(const access_rules *a, bool https, span host);
/* Behind a proxy there may be no DNS. Only with --allow-private can a name that we cannot check be
 * left to the proxy. It then gets an address that stands for it alone and leads nowhere. */
bool access_leaves_name_to_proxy(const access_rules *a, span name, ip_address *stand_in);

/* Puts the user's cookies for a host and its twin in the handle. Gives whether there were any. */
bool access_give_cookies(const access_rules *a, span host, CURL *easy);
/* A login's cookies as the site last set them, which must outlast the host's place. The second gives a copy,
 * or NULL. */
void access_keep_renewed(access_rules *a, span host, const json_t *cookies);
json_t *access_get_renewed(access_rules *a, span host);

const signer *access_signer(const access_rules *a); /* NULL without --sign-key. */
