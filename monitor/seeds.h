/* monitor/seeds.h: which seeds have given no page, and why. */
#pragma once

#include "monitor/view.h"

/* Gives {count, waiting, items: [{url, why}]}, with at most `most` items. A seed that is only
 * waiting for its turn is in `waiting` and not in `count`. */
json_t *seeds_without_page(view *v, size_t most);
