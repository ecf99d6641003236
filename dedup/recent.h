/* dedup/recent.h: the links that one worker has passed on lately. Most links of a page are the
 * site's menus, and this keeps them from reaching the writer again. Forgetting costs only time. */
#pragma once

#include "base/span.h"

typedef struct recent recent;

recent *recent_new(size_t bytes);
void recent_free(recent *r); /* Accepts NULL. */

/* True if the URL has been passed on with the same flags and from as near a seed. Otherwise notes it. */
bool recent_check(recent *r, span url_text, unsigned flags, uint64_t depth);
void recent_clear(recent *r);
