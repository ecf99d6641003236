/* extract/repair.h: gumbo's tree of a page, with all the standard's repairs. gumbo can abort or run away, so
 * only the extractor's child process (and tests) may come here. */
#pragma once

#include "extract/tree.h"

/* The exit code of a process whose page has used up its memory. */
#define EXIT_OVER_MEMORY 3

/* The tree borrows from the page, which is UTF-8. */
void tree_build_with_gumbo(span html, bool is_xml, size_t most_bytes, tree *out);
