/* frontier/adopt.h: takes in what another frontier has done. Each event may come twice, late, or from this
 * very frontier. */
#pragma once

#include "frontier/settle.h"

void adopt_event(const settler *s, const frontier_event *e);
