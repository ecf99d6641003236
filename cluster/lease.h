/* cluster/lease.h: one node's side of ownership: what it claims and releases, whom it evicts, and
 * until when it may fetch. No I/O, no clock: times are the node's own steady ones.
 *
 * Safety rests on three rules. A lease runs from the sending of the node's last heartbeat that it
 * has read back. Another node evicts it only after seeing it silent for one and a half of its
 * leases. And a node stops using a slot before it says that it releases it. */
#pragma once

#include "cluster/ownership.h"

typedef struct {
    ownership log;
    member self;
    usec lease_until;
    usec claims_from, quiet_until, last_echo;
    uint64_t joined_at; /* The sequence number of its first heartbeat. */
    bool has_seen_finish;
    buf evicted; /* The names, each with its NUL, of the silent nodes that this one has evicted. */
    uint64_t using[SLOT_COUNT], releasing[SLOT_COUNT]; /* Grants, or 0. */
    slot_totals totals[SLOT_COUNT];
    buf silences;
} lease_state;

void lease_start(lease_state *t, const member *self, usec now);
void lease_free(lease_state *t);

/* How long a node with this lease must be silent before it is surely fetching nothing. */
static inline usec lease_takeover_time(usec lease)
{
    return lease + lease / 2;
}

usec lease_period(const lease_state *t); /* Between heartbeats. */
void lease_heartbeat(lease_state *t, usec now, heartbeat *out);
void lease_read(lease_state *t, uint64_t sequence, const heartbeat *h, usec server_time, usec now);
/* The stream has lost messages that it had acknowledged. Nothing is used until every old lease has run out.
 */
void lease_reset(lease_state *t, usec now);

/* What tells one holding of a slot from the next, or 0 if the node does not hold it. */
uint64_t lease_grant(const lease_state *t, unsigned slot);
bool lease_should_keep(lease_state *t, unsigned slot);
void lease_use(lease_state *t, unsigned slot, uint64_t grant); /* 0 ends the use. */
void lease_release(lease_state *t, unsigned slot);
/* The slots that it may fetch from, until t->lease_until. */
slot_set lease_usable(const lease_state *t);
/* Whether it uses just the slots that the ring gives it. */
bool lease_is_settled(lease_state *t);
bool lease_has_left(const lease_state *t);
