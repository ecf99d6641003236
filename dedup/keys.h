/* dedup/keys.h: which URLs count as the same one, and the keys that they get. */
#pragma once

#include "base/ids.h"
#include "url/url.h"

host_id host_id_of(span host);
/* The id of the host's registrable domain. */
host_id site_id_of(span site); /* Of a name that has lost its "www." already. */
host_id domain_id_of(span host);

/* Links come in runs of one host, and each id costs a SHA-256. Zero it at first. */
typedef struct {
    buf name;
    host_id host, domain; /* The latter is 0 until it is needed. */
} name_cache;

host_id cached_host_id(name_cache *cache, span host);
host_id cached_domain_id(name_cache *cache, span host);

/* `host` is host_id_of(u->host), which callers with many URLs of one host work out once. */
url_key url_key_in(host_id host, const url *u);
url_key url_key_of(const url *u);
bool url_has_key(span url_text, const url_key *key);
