/* url/filters.h: the parts of a URL that may be a shop's filters. Nothing here remembers anything. */
#pragma once

#include "url/url.h"

#define MOST_FILTERS 64
#define MOST_MIXED_SEGMENTS 16

/* Each pair of the query but paging, and each value of a list such as "red,blue", in the query or the path.
 * All are hashes. */
typedef struct {
    uint64_t base;  /* The path, up to its first list. */
    uint64_t names; /* All of them, in order. */
    uint64_t filters[MOST_FILTERS];
    unsigned count;
    bool has_list; /* Some name has several values. */
} filter_set;

void filters_read(const url *u, filter_set *out);
bool filters_add_one(const filter_set *from, const filter_set *to);

/* One way to read a path as a folder and a run of filters, each one segment or two. */
typedef struct {
    span folder;                     /* With its final slash. */
    span parts[MOST_MIXED_SEGMENTS]; /* Each once. */
    unsigned count;
    unsigned next;
} path_mix;

/* Gives the ways with `least` parts or more, the shortest folder first. Zero *mix before the first call. */
bool path_mix_next(const url *u, unsigned least, path_mix *mix);
