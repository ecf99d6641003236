/* extract/byline.h: a page's headline, who wrote it, and when it was published. */
#pragma once

#include "extract/blocks.h"

/* Where each goes. What the page does not tell stays empty. */
typedef struct {
    buf *headline, *author, *published;
} byline;

void find_byline(node *root, const page_blocks *p, const byline *out);
