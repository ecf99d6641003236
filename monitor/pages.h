/* monitor/pages.h: the pages that an export would take, a short stretch of the log at a time. */
#pragma once

#include "monitor/view.h"

/* Looks from after a cursor on, until it has `most` pages or a moment has passed. Gives {pages, cursor,
 * last}, and there is more while `cursor` is less than `last`. NULL on failure. */
json_t *pages_after(view *v, const json_t *filters, uint64_t cursor, size_t most, error *err);
