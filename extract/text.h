/* extract/text.h: a page's plain text and its links. */
#pragma once

#include "extract/outline.h"

void write_text(const outline *o, node *from, buf *out);
/* Pairs of URL and anchor text, each behind its length. */
void write_links(const outline *o, buf *out);
/* An element's text on one line, even if it is one that no reader sees. */
void write_line(const outline *o, node *element, buf *out);
void write_first_line(const outline *o, node *element, buf *out);
/* A URL comes out absolute. False if there is no such attribute. */
bool write_attribute(const outline *o, node *element, const char *name, buf *out);
