/* cluster/tenure.h: one node's side of ownership: what it claims and releases, whom it evicts, and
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
} tenure;

void tenure_start(tenure *t, const member *self, usec now);
void tenure_free(tenure *t);

usec tenure_period(const tenure *t); /* Between heartbeats. */
void tenure_heartbeat(tenure *t, usec now, heartbeat *out);
void tenure_read(tenure *t, uint64_t sequence, const heartbeat *h, usec server_time, usec now);
/* The stream has lost messages that it had acknowledged. Nothing is used until every old lease has run out.
 */
void tenure_reset(tenure *t, usec now);

/* What tells one holding of a slot from the next, or 0 if the node does not hold it. */
uint64_t tenure_grant(const tenure *t, unsigned slot);
bool tenure_should_keep(tenure *t, unsigned slot);
void tenure_use(tenure *t, unsigned slot, uint64_t grant); /* 0 ends the use. */
void tenure_release(tenure *t, unsigned slot);
/* The slots that it may fetch from, until t->lease_until. */
slot_set tenure_usable(const tenure *t);
/* Whether it uses just the slots that the ring gives it. */
bool tenure_is_settled(tenure *t);
bool tenure_has_left(const tenure *t);
