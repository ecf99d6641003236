/* robots/robots.h: the rules of one robots.txt (RFC 9309) for one crawler. No I/O, no clock. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"

/* The RFC asks for 500 KiB at least. What comes after this is not read. */
#define ROBOTS_MOST_BYTES MIB

/* A site's terms for text and data mining, in a file with the same kind of patterns. */
#define TDMREP_PATH "/.well-known/tdmrep.json"

typedef struct robots robots;

typedef struct {
    bool allowed;
    unsigned line; /* The line that decided, from 1. 0 if no rule matched. */
    span rule;     /* That line's text, borrowed from the rules. */
} robots_verdict;

/* Any bytes give rules. The caller ends them with robots_free. */
robots *robots_parse(span file, const char *token);
void robots_free(robots *r); /* Accepts NULL. */

/* `target` is a finished URL's path and query. The time is linear in it for each rule. */
robots_verdict robots_check(const robots *r, span target);

/* For other files that borrow its patterns. */
bool robots_pattern_matches(span pattern, span target);

usec robots_crawl_delay(const robots *r);
span robots_sitemaps(const robots *r);       /* As written, one a line. */
span robots_content_signal(const robots *r); /* The same. */
size_t robots_memory(const robots *r);
