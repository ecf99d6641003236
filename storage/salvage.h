/* storage/salvage.h: copies what can be read of a damaged file into a new store, without LMDB. */
#pragma once

#include "storage/txn.h"

typedef struct {
    size_t damaged_pages;
    bool may_lack_last_commit; /* As after a crash. */
    bool has_lost_meta;        /* Settings or counters. */
} salvage_result;

/* `damaged` holds the writer's lock. With no `to`, it only counts the damage. False if nothing can be read.
 */
bool store_salvage(const store *damaged, store *to, salvage_result *result, error *err);
