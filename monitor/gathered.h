/* monitor/gathered.h: the report on a crawl whose records lie in several stores. They are gathered in a
 * temporary one, without their bodies. */
#pragma once

#include "export/source.h"

store *gather_records(source *records, error *err); /* NULL on failure. */
/* `pages` gives the same with their bodies. `parts` is a list of each store's answer to "unfetched". NULL on
 * failure. */
json_t *gathered_report(store *gathered, source *pages, const json_t *parts, size_t most, error *err);
