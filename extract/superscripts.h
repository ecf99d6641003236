/* extract/superscripts.h: raised and lowered text, on a line that has only one level. */
#pragma once

#include "extract/tree.h"

static inline bool node_is_raised_or_lowered(node *n)
{
    return n->tag == GUMBO_TAG_SUP || n->tag == GUMBO_TAG_SUB;
}

/* What to write on entering or leaving such an element, so that its text does not run on from what it
 * follows: the signs in 2^(n+1), 101_2 and $19.99. It is empty for 1st and H2O. */
span superscript_sign(const walk *at);
