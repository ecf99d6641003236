/* extract/markdown.h: a page as CommonMark, with GitHub's tables. Text from the page is escaped, so that it
 * stays text. */
#pragma once

#include "extract/outline.h"

/* False if it grows past the limit, as it can when every link repeats a long <base>. Unless
 * `headings` is NULL, it gets the plain text and the anchor of each line that is a heading, each behind its
 * length. */
bool write_markdown(const outline *o, size_t most_bytes, buf *out, buf *headings);
/* For a text that is not HTML. */
void write_markdown_verbatim(span text, buf *out);
