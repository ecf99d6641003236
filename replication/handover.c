#include "replication/handover.h"

bool handover_step(slot_state *s, replica *r, unsigned slot, uint64_t grant, bool keeps)
{
    frontier *f = replica_frontier(r);
    if (s->phase == SLOT_HELD && (s->grant != grant || !keeps)) {
        frontier_let_go(f, slot);
        s->phase = SLOT_DRAINING;
    }
    if (s->grant != grant)
        *s = (slot_state){grant ? SLOT_REPLAYING : SLOT_FREE, grant};
    bool is_quiet = frontier_slot_is_quiet(f, slot);
    if (s->phase == SLOT_REPLAYED && keeps && is_quiet) {
        frontier_hold(f, slot);
        replica_note_own(r, slot, true);
        s->phase = SLOT_HELD;
    }
    if (s->phase == SLOT_HELD)
        replica_snapshot_if_due(r, slot);
    /* The next holder must find all that we did in the journal. */
    const membership *m = replica_membership(r);
    if (s->phase == SLOT_DRAINING && is_quiet && !replica_has_uncommitted(r))
        *s = (slot_state){SLOT_FLUSHING, grant, m->last_row};
    bool was_unused = (s->phase == SLOT_REPLAYING || s->phase == SLOT_REPLAYED) && !keeps && is_quiet;
    return was_unused || (s->phase == SLOT_FLUSHING && m->acknowledged >= s->last_row);
}

void handover_note_replayed(slot_state *s, uint64_t grant)
{
    if (s->phase == SLOT_REPLAYING && s->grant == grant)
        s->phase = SLOT_REPLAYED;
}

uint64_t handover_reads(const slot_state *s)
{
    return s->phase >= SLOT_REPLAYING && s->phase <= SLOT_HELD ? s->grant : 0;
}
