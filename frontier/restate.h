/* frontier/restate.h: tells all that is known of a slot as events, which then stand for all earlier ones. */
#pragma once

#include "frontier/piles.h"

/* Does a slice. *progress is empty at first. Gives whether there is more to do. */
bool restate_some(link_piles *piles, unsigned slot, buf *progress);
