/* dedup/keys.h: which URLs count as the same one, and the keys that they get. */
#pragma once

#include "base/ids.h"
#include "url/url.h"

host_id host_id_of(span host);
/* The id of the host's registrable domain. */
host_id domain_id_of(span host);

/* Appends the URL less its tracking and session parameters, with one spelling of each escape. */
void url_identity(const url *u, buf *out);

/* `host` is host_id_of(u->host), which callers with many URLs of one host work out once. */
url_key url_key_in(host_id host, const url *u);
url_key url_key_of(const url *u);
bool url_has_key(span url_text, const url_key *key);
