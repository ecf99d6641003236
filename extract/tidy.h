/* extract/tidy.h: makes a tree what its reader would see, as far as that can be told without scripts and
 * styles. */
#pragma once

#include "extract/tree.h"

void tree_tidy(tree *t);
