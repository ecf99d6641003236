#include "base/map.h"

/* Each link of a chain is a miss in the processor's cache, so the table grows sooner than uthash would have
 * it. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

map_node *map_find(const map *m, uint64_t key)
{
    map_node *node;
    HASH_FIND(hh, m->oldest, &key, sizeof key, node);
    return node;
}

void map_add(map *m, map_node *node, uint64_t key)
{
    node->key = key;
    HASH_ADD(hh, m->oldest, key, sizeof node->key, node);
}

void map_remove(map *m, map_node *node)
{
    HASH_DEL(m->oldest, node);
}

size_t map_count(const map *m)
{
    return HASH_COUNT(m->oldest);
}

void map_renew(map *m, map_node *node)
{
    map_remove(m, node);
    map_add(m, node, node->key);
}
