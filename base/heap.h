/* base/heap.h: a min-heap whose nodes live inside the caller's structs, so any can be removed. */
#pragma once

#include "base/buf.h"

typedef struct heap heap;

typedef struct {
    int64_t key;
    size_t index;
    heap *home; /* NULL while it is in none. */
} heap_node;

struct heap {
    buf nodes;
};

/* Moves the node here from any heap that it is in. */
void heap_put(heap *h, heap_node *node, int64_t key);
void heap_remove(heap_node *node); /* Accepts a node that is in none. */
heap_node *heap_top(const heap *h);
void heap_free(heap *h);
