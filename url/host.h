/* url/host.h: host names: their WHATWG parsing, their www twin and their domain. */
#pragma once

#include "base/buf.h"

#define HOST_MOST_BYTES 254 /* What DNS can carry. */

/* Appends the ASCII form. After a failure *out may hold a part of it. */
bool host_parse(span input, buf *out);

/* The name that politeness and scope go by: less "www." and a final dot. */
span host_site(span host);
/* The registrable domain, by the public suffix list. An address is its own domain. */
span host_domain(span host);
bool host_is_address(span host);
bool host_is_localhost(span host);
