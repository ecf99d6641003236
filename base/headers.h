/* base/headers.h: reads a block of HTTP header lines. A status line among them is passed over. */
#pragma once

#include "base/buf.h"

/* Takes the next header out of *rest. */
bool headers_next(span *rest, span *name, span *value);
/* Takes headers out of *rest until one has the name. */
bool headers_find(span *rest, const char *name, span *value);
/* The first value, or an empty span. */
span headers_get(span headers, const char *name);
/* Appends every value, with commas between. */
void headers_join(span headers, const char *name, buf *out);

/* "text/html" from "text/html; charset=x", in the case that it was written in. */
span media_type_of(span content_type);
/* In a list, "text" or "text/" and a star name a type, "pdf" a subtype, "xml" a suffix too, and "all" any. */
bool media_type_is_among(span media_type, const char *list);
/* The value of `;name=` in a header's value, without its quotes. */
span header_parameter(span value, const char *name);
