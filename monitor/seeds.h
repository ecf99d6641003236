/* monitor/seeds.h: which seeds have given no page, and why. */
#pragma once

#include "monitor/view.h"

/* Gives {count, waiting, items: [{url, why}]}, with at most `most` items. A seed that is only
 * waiting for its turn is in `waiting` and not in `count`. */
json_t *seeds_without_page(view *v, size_t most);

/* For a crawl that got no further than its seeds: the URL of a page that has scripts and no links. */
bool find_script_only_page(view *v, buf *url_text);
