/* base/spool.h: bytes that are too many for memory. They gather in a nameless file, which is then mapped, so
 * the kernel keeps only what it has room for. */
#pragma once

#include "base/span.h"

typedef struct {
    const char *folder;
    size_t most;
    size_t len;
    int fd; /* 0 until the first bytes. */
    bool is_over_limit, has_failed;
} spool;

/* Its first argument is a spool, so that it can be a byte_sink's `take`. */
bool spool_add(void *to, span bytes);
/* Ends it. The bytes are empty if it has failed, and are to be given to spool_release. */
span spool_end(spool *s);
/* The same for the start of any file, whose descriptor it closes. */
span spool_of_file(int fd, size_t len);
void spool_release(span *bytes); /* Accepts empty ones. */
