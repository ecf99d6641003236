/* parser/directives.h: nofollow, noindex and their kin, from X-Robots-Tag and <meta>. */
#pragma once

#include "parser/tags.h"

/* Each appends the directives that address everyone or the token, with commas between. */
void directives_from_headers(span headers, const char *token, buf *out);
void directives_from_meta(const tag *meta, const char *token, buf *out);

/* "none" counts as both noindex and nofollow. */
bool directives_have(span directives, const char *name);
