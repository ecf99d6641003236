#include "dedup/recent.h"

#include "base/digest.h"
#include "base/mem.h"

#define WAYS 4
#define SET_BYTES (WAYS * sizeof(uint64_t))
#define FIRST_SETS 4096
#define DEPTH_MASK UINT64_C(0xff)

/* An entry is 56 bits of the hash and 8 of the depth. A second hash picks the set, so two URLs are
 * confused only if about 70 bits agree, under a seed that no site knows. */
struct recent {
    uint64_t seed, set_count, most_sets, added;
    uint64_t *entries;
};

recent *recent_new(size_t bytes)
{
    recent *r = mem_zeroed(sizeof *r);
    *r = (recent){.seed = random_number(), .most_sets = MAX(bytes / SET_BYTES, 1)};
    r->set_count = MIN(r->most_sets, FIRST_SETS);
    r->entries = mem_table(r->set_count * SET_BYTES);
    return r;
}

/* A small crawl keeps a table that fits the processor's cache. What is forgotten here is only passed on
 * again. */
static void grow_if_full(recent *r)
{
    if (r->added < r->set_count * WAYS || r->set_count == r->most_sets)
        return;
    mem_table_free(r->entries, r->set_count * SET_BYTES);
    r->set_count = MIN(r->most_sets, 4 * r->set_count);
    r->entries = mem_table(r->set_count * SET_BYTES);
    r->added = 0;
}

void recent_free(recent *r)
{
    if (r)
        mem_table_free(r->entries, r->set_count * SET_BYTES);
    free(r);
}

bool recent_check(recent *r, span url_text, unsigned flags, uint64_t depth)
{
    if (depth > DEPTH_MASK)
        return false;
    grow_if_full(r);
    wide_hash hash = wide_hash_of(url_text, r->seed + flags);
    uint64_t *set = r->entries + ((hash.high >> 32) * r->set_count >> 32) * WAYS,
             mark = hash.low & ~DEPTH_MASK;
    size_t way = 0;
    while (way < WAYS - 1 && (set[way] & ~DEPTH_MASK) != mark)
        way++;
    bool known = (set[way] & ~DEPTH_MASK) == mark && (set[way] & DEPTH_MASK) <= depth;
    uint64_t entry = known ? set[way] : mark | depth;
    for (; way; way--)
        set[way] = set[way - 1];
    set[0] = entry;
    r->added += !known;
    return known;
}

void recent_clear(recent *r)
{
    r->seed = random_number();
}
