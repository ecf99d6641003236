/* extract/main_content.h: tells a page's own content from the menus, teasers and comments around it. */
#pragma once

#include "extract/model.h"

/* Gives the rest NODE_ASIDE. Of a page that is all menu it keeps the whole, which is better than nothing. */
void flag_asides(const model *m, node *root, const page_blocks *p);
