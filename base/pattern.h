/* base/pattern.h: the user's regular expressions (PCRE2). A set belongs to one thread. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct {
    buf items;
} pattern_set;

bool pattern_set_add(pattern_set *set, const char *expression, error *err);
/* The first expression that matches anywhere in the text, or NULL. One that runs past its
 * match limit counts as no match. */
const char *pattern_set_match(const pattern_set *set, span text);
void pattern_set_free(pattern_set *set);

static inline bool pattern_set_is_empty(const pattern_set *set)
{
    return !set->items.len;
}
