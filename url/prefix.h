/* url/prefix.h: the part of a site that lies "under" a URL.
 * A prefix is a path with no final slash. It covers itself and all below it; "" covers everything. */
#pragma once

#include "url/url.h"

/* For a seed under --scope prefix: /docs/a.html, /docs/ and /docs all give /docs. */
span prefix_of_seed(const url *seed);

/* For a seed that led into another domain. This is stricter, because /john.doe or /profile?id=7
 * may be one person's corner of a vast site. False if the page stands for itself alone. */
bool prefix_of_landing(const url *landing, span *prefix);
