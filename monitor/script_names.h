/* monitor/script_names.h: the names that a page's inline scripts spell out, and so may give to an element. */
#pragma once

#include "parser/document.h"

/* Appends a hash (uint64_t) of each word that is a whole string or follows "id=", once and in sorted order. A
 * selector or a link such as "#name" only asks for an element, and so does not count. */
void script_names_find(const document *doc, buf *hashes);
bool script_names_have(span hashes, span anchor);
