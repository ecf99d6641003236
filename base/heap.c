#include "base/heap.h"

typedef struct {
    int64_t key; /* A copy, so that sifting reads no node. */
    heap_node *node;
} cell;

static size_t heap_count(const heap *h)
{
    return BUF_COUNT(h->nodes, cell);
}

static void place(heap *h, cell c, size_t index)
{
    BUF_ITEMS(h->nodes, cell)[index] = c;
    c.node->index = index;
}

/* Finds the cell's place, starting from a hole at `at`. */
static void sift(heap *h, cell c, size_t at)
{
    cell *cells = BUF_ITEMS(h->nodes, cell);
    for (; at && cells[(at - 1) / 2].key > c.key; at = (at - 1) / 2)
        place(h, cells[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < heap_count(h); at = child) {
        if (child + 1 < heap_count(h) && cells[child + 1].key < cells[child].key)
            child++;
        if (cells[child].key >= c.key)
            break;
        place(h, cells[child], at);
    }
    place(h, c, at);
}

void heap_put(heap *h, heap_node *node, int64_t key)
{
    heap_remove(node);
    node->key = key;
    node->home = h;
    cell c = {key, node};
    BUF_PUSH(&h->nodes, c);
    sift(h, c, heap_count(h) - 1);
}

void heap_remove(heap_node *node)
{
    heap *h = node->home;
    if (!h)
        return;
    node->home = NULL;
    h->nodes.len -= sizeof(cell);
    if (node->index < heap_count(h))
        sift(h, BUF_ITEMS(h->nodes, cell)[heap_count(h)], node->index);
}

heap_node *heap_top(const heap *h)
{
    return h->nodes.len ? BUF_ITEMS(h->nodes, cell)[0].node : NULL;
}

void heap_free(heap *h)
{
    buf_free(&h->nodes);
}
