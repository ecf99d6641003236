/* base/slots.h: the 256 slots that hosts are dealt into, so that a cluster can share them out. */
#pragma once

#include "base/ids.h"

/* For what concerns all slots: settings, scope, orders and the counts of domains. */
#define COMMON_SLOT SLOT_COUNT
#define JOURNAL_PARTS (SLOT_COUNT + 1)

typedef struct {
    unsigned char bits[SLOT_COUNT / 8];
} slot_set;

static inline bool slots_have(const slot_set *set, unsigned slot)
{
    return set->bits[slot / 8] >> slot % 8 & 1;
}

static inline void slots_put(slot_set *set, unsigned slot, bool in)
{
    set->bits[slot / 8] =
        (unsigned char)((set->bits[slot / 8] & ~(1U << slot % 8)) | (unsigned)in << slot % 8);
}

#define SLOT_COUNTERS(X) X(queued) X(fetched) X(pages) X(failed) X(hosts)

typedef struct {
#define SLOT_COUNTER_AS_FIELD(name) int64_t name;
    SLOT_COUNTERS(SLOT_COUNTER_AS_FIELD)
    int64_t bytes; /* Of bodies, on the wire. */
} slot_totals;
