/* url/host_pattern.h: hosts as a user types them. */
#pragma once

#include "base/buf.h"

/* Appends the site of a host name or a URL that a user typed. */
bool host_parse_typed(span input, buf *out);
/* The same, where "*.example.com" stands for that site and all under it. */
bool host_pattern_parse(span input, buf *out);
bool host_pattern_matches(span pattern, span site);
