/* extract/text.h: a page's plain text and its links. */
#pragma once

#include "extract/outline.h"

void write_text(const outline *o, node *from, buf *out);
/* Pairs of URL and anchor text, each behind its length. */
void write_links(const outline *o, buf *out);
