/* maintenance/compact.h: gives space back, by writing a crawl anew and then putting the copy in its place.
 * A kill at any moment leaves the old crawl or the new one, whole. */
#pragma once

#include "base/error.h"
#include "storage/store.h"

typedef struct {
    int64_t keep;   /* How many versions of each URL keep their bodies. */
    int64_t before; /* No fetch up to this cursor keeps its body. */
} compact_plan;

typedef struct {
    uint64_t bytes_before, bytes_after, dropped;
} compact_result;

/* Every fetch keeps its record, its checksum and its cursor. */
bool compact_crawl(const char *folder, const compact_plan *plan, compact_result *result, error *err);
