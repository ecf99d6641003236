/* base/mem.h: allocation that does not fail.
 *
 * Out of memory ends the process with a message and exit code 1. That is safe because a crawl
 * survives a kill at any moment, and it spares every caller an error path that no test would run. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define OWNER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

[[noreturn]] void mem_exhausted(void);

/* Passes on what a library allocated, unless it is NULL. */
[[gnu::returns_nonnull]] void *mem_checked(void *pointer);

[[gnu::returns_nonnull]] void *mem_zeroed(size_t size);
[[gnu::returns_nonnull]] void *mem_resize(void *pointer, size_t size);

/* Zeroed memory for a table that is read at random. Huge pages spare it misses in the processor's TLB. */
void *mem_table(size_t size);
void mem_table_free(void *table, size_t size);
