#include "dedup/bloom.h"

#define BITS_PER_KEY 10
#define PROBES 6
#define BLOCK_BITS 512
#define BLOCK_BYTES (BLOCK_BITS / 8)

struct bloom {
    unsigned char *blocks;
    uint64_t block_count, capacity, added;
    bool at_its_cap;
};

bloom *bloom_new(uint64_t capacity, size_t most_bytes)
{
    bloom *b = mem_zeroed(sizeof *b);
    uint64_t wanted = capacity * BITS_PER_KEY / BLOCK_BITS + 1, most = MAX(most_bytes / BLOCK_BYTES, 1);
    b->capacity = capacity;
    b->at_its_cap = wanted >= most;
    b->block_count = MIN(MIN(wanted, most), UINT32_MAX);
    b->blocks = mem_table(b->block_count * BLOCK_BYTES);
    return b;
}

void bloom_free(bloom *b)
{
    if (b)
        mem_table_free(b->blocks, b->block_count * BLOCK_BYTES);
    free(b);
}

/* The key's tail is a part of a SHA-256, so its bits serve as they are. */
static unsigned char *block_of(const bloom *b, const url_key *key, uint64_t *probes)
{
    uint32_t place;
    memcpy(&place, key->bytes + sizeof(host_id), sizeof place);
    memcpy(probes, key->bytes + sizeof(host_id) + sizeof place, sizeof *probes);
    return b->blocks + (place * b->block_count >> 32) * BLOCK_BYTES;
}

bool bloom_add(bloom *b, const url_key *key)
{
    uint64_t probes;
    unsigned char *block = block_of(b, key, &probes);
    bool is_new = false;
    for (int i = 0; i < PROBES; i++, probes /= BLOCK_BITS) {
        is_new |= !(block[probes % BLOCK_BITS / 8] & 1 << probes % 8);
        block[probes % BLOCK_BITS / 8] |= (unsigned char)(1 << probes % 8);
    }
    b->added += is_new;
    return is_new;
}

uint64_t bloom_count(const bloom *b)
{
    return b->added;
}

bool bloom_may_hold(const bloom *b, const url_key *key)
{
    uint64_t probes;
    const unsigned char *block = block_of(b, key, &probes);
    for (int i = 0; i < PROBES; i++, probes /= BLOCK_BITS)
        if (!(block[probes % BLOCK_BITS / 8] & 1 << probes % 8))
            return false;
    return true;
}

bool bloom_is_outgrown(const bloom *b)
{
    return !b->at_its_cap && b->added > b->capacity;
}
