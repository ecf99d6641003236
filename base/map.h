/* base/map.h: uthash, keyed by a 64-bit hash, behind plain functions.
 * Nodes live inside the caller's structs and keep the order in which they were added. */
#pragma once

#include "base/mem.h"

#include <stdint.h>

#define uthash_fatal(message) mem_exhausted()
#include <uthash.h>

typedef struct {
    uint64_t key;
    UT_hash_handle hh;
} map_node;

typedef struct {
    map_node *oldest;
} map;

map_node *map_find(const map *m, uint64_t key);
void map_add(map *m, map_node *node, uint64_t key);
void map_remove(map *m, map_node *node);
void map_renew(map *m, map_node *node); /* Makes it the newest. */
size_t map_count(const map *m);

static inline map_node *map_next(const map_node *node)
{
    return node->hh.next;
}
