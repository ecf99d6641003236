/* schedule/politeness.h: how long a host rests between requests. No I/O, no clock. */
#pragma once

#include "base/pace.h"
#include "base/reasons.h"

typedef struct {
    bool sent;
    failure failure;
    int status;
    bool is_retry;
    usec latency, retry_after;
} pace_event;

/* The longest of the user's delay, the host's Crawl-delay and its back-off. */
usec pace_pause(const pace *p, usec delay);
usec pace_ready_at(const pace *p, usec delay);
/* Names what decides the present wait. */
const char *pace_cause(const pace *p, usec delay, usec now);

/* The pause starts at the end of a reply, so a slow server gets its full rest too. */
void pace_note_end(pace *p, usec delay, usec now, const pace_event *event);
