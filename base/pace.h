/* base/pace.h: all that decides when a host may be asked again. schedule/politeness.h has the rules. */
#pragma once

#include "base/clock.h"

typedef struct {
    usec last_end;   /* Of its last reply. */
    usec hold_until; /* From a 429 or 503. */
    usec crawl_delay, backoff;
    usec usual_latency;
} pace;
