/* frontier/feed.h: makes jobs of the head of a host's queue and of its revisits. Here a URL's turn has come,
 * so here it is checked against robots.txt and, once more, against the settings. */
#pragma once

#include "frontier/renders.h"
#include "frontier/robots_requests.h"
#include "frontier/versions.h"

typedef struct {
    const frontier_env *env;
    url_states *urls;
    robots_requests *robots;
    renders *renders;
    versions *versions;
} feeder;

/* How far a host has been fed. Zero it, but for `positions`, to begin at the heads again. */
typedef struct {
    buf positions; /* Of uint64_t: for each origin, that of the first entry that has not been fed. */
    scan revisits;
    bool revisit_is_next;
} feed_cursor;

/* A list of at most `room` jobs for pages, of which at most `budget` are new; and then an urgent one.
 * A page that needs only the browser goes there. */
job *feed_host(const feeder *f, host *h, feed_cursor *cursor, int64_t room, int64_t budget);
