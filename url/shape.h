/* url/shape.h: what the text of a URL says about traps. Nothing here remembers anything. */
#pragma once

#include "base/clock.h"
#include "url/url.h"

/* Takes the next name=value out of a query. Begin with the query as it is, "?" and all. */
bool query_next(span *rest, span *name, span *value);

typedef struct {
    bool endless;     /* A run of segments repeats, or there are too many. */
    unsigned repeats; /* How many segments, numbers aside, have stood earlier in the path. */
} path_shape;

path_shape shape_of_path(const url *u);
/* Whether a pair repeats, a URL nests within itself, or there are too many pairs. */
bool shape_query_is_endless(const url *u);

/* The year of a date in the URL, or 0. A bare number is a year only where a word says so. */
int shape_year(const url *u);
/* Whether a link from the one to the other takes a calendar a step further from today. */
bool shape_leaves_the_present(const url *from, const url *to, usec wall);

/* Whether the parameter turns pages, and so is no filter. */
bool shape_is_paging(span name);
/* The same for all URLs that differ only in numbers and in the values of their query. */
uint64_t shape_pattern(const url *u);

/* Appends that pattern for a person to read, with "N" for a number and "*" for a value. */
void shape_describe(const url *u, buf *out);
