/* extract/formulas.h: mathematics, as TeX. */
#pragma once

#include "extract/tree.h"

/* For a <math> or a <script>: if it is a formula, it is shown, and its copies for the eye are hidden. */
void formula_tidy(node *n);

static inline bool node_is_formula(node *n)
{
    return n->tag == GUMBO_TAG_MATH || (n->tag == GUMBO_TAG_SCRIPT && !(n->flags & NODE_UNSEEN));
}

/* Appends it on one line, between dollar signs. */
void formula_write(node *formula, buf *out);
/* Takes the next line, less a comment that would swallow the lines that are joined to it. */
span tex_next_line(span *rest);
/* The length of the TeX that the text begins with, as in "\(x_1\)" or "$$x^2$$", or 0. */
size_t formula_length(span text);
