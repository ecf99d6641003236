/* export/near.h: finds texts that are nearly the same, by MinHash with a banded index.
 * Two texts are near when about 80% of their runs of three words are shared. */
#pragma once

#include "base/buf.h"
#include "storage/scratch.h"

#define SIGNATURE_SIZE 128

typedef struct {
    bool is_set; /* A text of only a few words has none. */
    uint16_t least[SIGNATURE_SIZE];
} signature;

void signature_of(span text, signature *out);

/* If the index has a text near this one, puts its name in *original. Otherwise adds this one. */
bool near_find_or_add(scratch *index, const signature *s, span name, buf *original);
