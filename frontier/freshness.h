/* frontier/freshness.h: how long a stored reply may be used again, by RFC 9111. */
#pragma once

#include "base/clock.h"

#define FRESHNESS_UNSTATED (-1)

/* From the time of its arrival. */
usec freshness_of(span response);
/* Whether the headers that its Vary names are alike in both requests. */
bool suits_request(span response, span its_request, span request);
