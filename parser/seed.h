/* parser/seed.h: one seed, as a person writes it. */
#pragma once

#include "url/url.h"

#define MOST_PRIORITY 10

typedef struct {
    span url;     /* Finished. */
    bool guessed; /* It had no scheme. */
    int priority;
} seed;

/* Drops the spaces, visible or not, and the quotes or angle brackets around a value. */
span seed_trim(span text);

/* Writes the URL to *text, which it replaces. Gives NULL, or what is wrong with the input. */
const char *seed_parse(span input, buf *text, seed *out);
