/* cluster/ring.h: consistent hashing of slots onto nodes, with virtual nodes and weights. */
#pragma once

#include "base/slots.h"

typedef struct {
    uint64_t id;
    const char *name; /* Places go by name, so a node that returns gets its old slots. */
    unsigned weight;
} ring_node;

/* Fills in the id of each slot's node, or 0 if there are no nodes. */
void ring_assign(const ring_node *nodes, size_t count, uint64_t owners[SLOT_COUNT]);
