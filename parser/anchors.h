/* parser/anchors.h: the places in a page that a fragment can name, and links that were meant for the web and
 * are not. */
#pragma once

#include "parser/document.h"

/* Appends a hash (uint64_t) of each id, and of each name of an <a>, in sorted order. */
void anchors_find(const document *doc, buf *hashes);
/* The part of a fragment, without its "#", that must name one of them; or nothing, as for "top" or a script's
 * route. */
span anchor_of_fragment(span fragment);
bool anchors_have(span hashes, span anchor);

/* For a reference that has some other scheme: whether that is one slip away from http, https or mailto. */
bool has_mistyped_scheme(span reference);
