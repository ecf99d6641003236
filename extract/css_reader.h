/* extract/css_reader.h: reads the words of a CSS selector, and remembers where it first went wrong. */
#pragma once

#include "base/buf.h"

typedef struct {
    span rest;
    const char *expected; /* NULL while all is well. Once it is set, nothing more is read. */
    const char *fault;
} css_reader;

void css_fail(css_reader *r, const char *expected);
bool css_skip_blanks(css_reader *r); /* Gives whether there were any. */
bool css_take(css_reader *r, const char *word);
void css_expect(css_reader *r, const char *word);
bool css_name_follows(const css_reader *r);

/* Each replaces *room with the text, less its escapes. */
span css_read_name(css_reader *r, buf *room);
span css_read_value(css_reader *r, buf *room); /* A string, or a word. */

/* The places step * n + first, for n from 0. */
typedef struct {
    int64_t step, first;
} css_series;

css_series css_read_series(css_reader *r);
