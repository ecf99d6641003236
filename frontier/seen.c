#include "frontier/seen.h"

#include "storage/piles.h"

#define LEAST_KEYS 1000000
#define ROOM_TO_GROW 4
#define KEYS_A_STEP 20000

void seen_start(seen_filter *s, uint64_t keys)
{
    bloom_free(s->bloom);
    s->bloom = bloom_new(MAX(ROOM_TO_GROW * keys, LEAST_KEYS), (size_t)s->env->settings->memory / 8);
    /* The piles come first, since their links move on to the other table meanwhile. */
    s->fill = scan_prefix(TABLE_PILES, SPAN(""));
    s->is_whole = false;
}

/* Gives how many keys it added. */
static int fill_from_row(seen_filter *s)
{
    int count = 0;
    pile_entry entry = {url_key_from(scan_key(&s->fill))};
    if (s->fill.which == TABLE_URLS)
        bloom_add(s->bloom, &entry.key);
    for (wire in = {s->fill.value, false}; s->fill.which == TABLE_PILES && pile_entry_next(&in, &entry);
         count++)
        bloom_add(s->bloom, &entry.key);
    return MAX(count, 1);
}

bool seen_fill_some(seen_filter *s)
{
    if (s->is_whole && bloom_is_outgrown(s->bloom))
        seen_start(s, bloom_count(s->bloom));
    for (int left = KEYS_A_STEP; s->bloom && !s->is_whole && left > 0;) {
        if (scan_next(s->env->txn, &s->fill))
            left -= fill_from_row(s);
        else if (!(s->is_whole = s->fill.which == TABLE_URLS))
            s->fill = scan_prefix(TABLE_URLS, SPAN(""));
    }
    return s->bloom && !s->is_whole;
}

void seen_free(seen_filter *s)
{
    bloom_free(s->bloom);
}

bool seen_rules_out(const seen_filter *s, const url_key *key)
{
    return s->is_whole && !bloom_may_hold(s->bloom, key);
}

bool seen_add(seen_filter *s, const url_key *key)
{
    return s->bloom && bloom_add(s->bloom, key) &&
           (s->is_whole || !txn_get(s->env->txn, TABLE_URLS, url_key_span(key), NULL));
}
