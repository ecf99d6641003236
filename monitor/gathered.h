/* monitor/gathered.h: the report on a crawl whose records lie in several stores. They are gathered in a
 * temporary one, without their bodies. */
#pragma once

#include "export/source.h"

/* `parts` is a list of each store's answer to "unfetched". NULL on failure. */
json_t *gathered_report(source *records, const json_t *parts, size_t most, error *err);
