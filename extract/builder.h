/* extract/builder.h: builds a page's tree by HTML's rules, from the scanner that finds links. It is linear in
 * the page, and its tree has at most a node for every two bytes.
 *
 * It never moves a node. Where the standard would, for formatting that a block cuts through or text that is
 * astray in a table, it leaves the node where it stands, and says so. */
#pragma once

#include "extract/tree.h"

/* The tree borrows from the page, which is UTF-8. False if gumbo would do better. */
bool tree_build(span html, bool is_xml, tree *out);
