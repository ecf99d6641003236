/* frontier/background.h: does the stored tasks, a slice at a time. */
#pragma once

#include "frontier/outlinks.h"

typedef struct {
    const frontier_env *env;
    const offer_routes *routes;
    versions *versions;
    usec judging_paid_until;
} background;

/* Gives when there is more to do, or NEVER. `is_busy`: requests are out, whose writer must keep up. */
usec background_step(background *b, bool is_busy);
