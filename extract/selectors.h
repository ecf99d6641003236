/* extract/selectors.h: CSS selectors. One is run as it is read, on all the elements at once. */
#pragma once

#include "extract/node_sets.h"

/* Reads a list of selectors, as far as it goes. The caller frees the set, which means nothing if the reader
 * fails. */
node_set selectors_match(css_reader *r, node *root);
