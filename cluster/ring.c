#include "cluster/ring.h"

#include "base/digest.h"

#define POINTS_PER_WEIGHT 256
#define SLOT_SHIFT 56

/* Slots stand evenly around the ring, and each goes to the first point at or after it. Only the
 * first point of each arc can be that, so nothing is sorted. */
void ring_assign(const ring_node *nodes, size_t count, uint64_t owners[SLOT_COUNT])
{
    uint64_t first[SLOT_COUNT] = {0};
    memset(owners, 0, SLOT_COUNT * sizeof *owners);
    for (const ring_node *node = nodes; node < nodes + count; node++) {
        uint64_t base = hash_of(span_of(node->name), 0);
        for (uint64_t i = 0; i < (uint64_t)node->weight * POINTS_PER_WEIGHT; i++) {
            char number[8];
            wire_set_fixed(number, i, sizeof number);
            uint64_t point = hash_of((span){number, sizeof number}, base), arc = point >> SLOT_SHIFT;
            if (!owners[arc] || point < first[arc] || (point == first[arc] && node->id < owners[arc])) {
                first[arc] = point;
                owners[arc] = node->id;
            }
        }
    }
    for (unsigned turn = 2 * SLOT_COUNT; turn--;)
        if (!owners[turn % SLOT_COUNT])
            owners[turn % SLOT_COUNT] = owners[(turn + 1) % SLOT_COUNT];
}
