/* dedup/bloom.h: a Bloom filter of URL keys. It says "surely new" or "perhaps seen".
 * A key's bits lie in one cache line, so a question costs one miss. */
#pragma once

#include "base/ids.h"

typedef struct bloom bloom;

/* Sized for about 1% false positives at `capacity` keys, but never past `most_bytes`. */
bloom *bloom_new(uint64_t capacity, size_t most_bytes);
void bloom_free(bloom *b); /* Accepts NULL. */

bool bloom_add(bloom *b, const url_key *key); /* Gives whether it is surely new. */
uint64_t bloom_count(const bloom *b);
bool bloom_may_hold(const bloom *b, const url_key *key);
/* Whether it holds more keys than it was made for, and a new one could be larger. */
bool bloom_is_outgrown(const bloom *b);
