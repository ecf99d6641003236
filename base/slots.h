/* base/slots.h: the 256 slots that hosts are dealt into, so that a cluster can share them out. */
#pragma once

#include "base/ids.h"

/* The part of the journal that every node reads: settings, scope and orders. */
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
} slot_totals;

/* A row of the outbox is entries: a slot, a timing and a record. */
typedef enum {
    ENTRY_EARLY, /* It must be in the journal before the row's other entries are. */
    ENTRY_USUAL,
    ENTRY_ONCE,  /* Early too, but never sent again once it has been acknowledged. */
    ENTRY_PURGE, /* A snapshot is complete. The record is the sequence number up to which the slot may be
                    purged. */
} entry_timing;

static inline void outbox_entry_put(buf *row, unsigned slot, entry_timing timing, span record)
{
    wire_put(row, slot * 4U + timing);
    wire_put_span(row, record);
}

static inline span outbox_entry_get(wire *row, unsigned *slot, entry_timing *timing)
{
    uint64_t head = wire_get(row);
    *slot = (unsigned)(head / 4 % JOURNAL_PARTS);
    *timing = (entry_timing)(head % 4);
    return wire_get_span(row);
}
