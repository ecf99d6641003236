/* monitor/changes.h: the feed of changes. An event is a fetch that made a page new, changed or gone,
 * and its cursor is that fetch's number in the log. */
#pragma once

#include "export/query.h"
#include "monitor/view.h"

/* Newest first, from before a cursor (0: from the end). Gives {cursor, events}, where `cursor` is the newest
 * in the log. */
json_t *changes_before(view *v, const query *q, uint64_t cursor, size_t most);
/* Oldest first, from after a cursor. There `cursor` says how far the log has been read. */
json_t *changes_after(view *v, const query *q, uint64_t cursor, size_t most);
