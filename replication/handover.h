/* replication/handover.h: moves one slot through replay, use, draining and release. No network, no clock. */
#pragma once

#include "replication/replica.h"

typedef enum { SLOT_FREE, SLOT_REPLAYING, SLOT_REPLAYED, SLOT_HELD, SLOT_DRAINING, SLOT_FLUSHING } slot_phase;

typedef struct {
    slot_phase phase;
    uint64_t grant;    /* What tells this holding of the slot from the next. */
    uint64_t last_row; /* That the journal must have before the slot is released. */
} slot_state;

/* `grant` is 0 unless the slot is this node's; `keeps` says whether it should stay so. Gives whether it may
 * be released now. */
bool handover_step(slot_state *s, replica *r, unsigned slot, uint64_t grant, bool keeps);
/* All of its journal has been applied, as it was read under that grant. */
void handover_note_replayed(slot_state *s, uint64_t grant);
/* The grant under which its journal is to be read, or 0. */
uint64_t handover_reads(const slot_state *s);
