/* cluster/ownership.h: who holds which slot. No I/O, no clock.
 *
 * It is a pure function of the control stream, which every node reads in the same order. So all
 * nodes agree without a lock: a claim wins if it is the first one after the slot came free. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "base/slots.h"

#define MOST_EVICTIONS 8

/* One run of one node. */
typedef struct {
    uint64_t id;
    char name[64];
    uint64_t folder, machine; /* The second differs for a copy of the folder, and after a reboot. Both are 0,
 and `stored` is 1, where another node has only recalled that this one has pages. */
    unsigned weight;
    usec lease;
    uint64_t counter; /* Of its heartbeats, so that one that arrives late is ignored. */
    usec sent_at;     /* On its own steady clock. */
    uint64_t
        idle_at; /* One more than the journal's last sequence number when it found nothing to do, or 0. */
    bool is_leaving;
    int64_t stored, centi_rate,
        lag; /* Fetches in its folder; fetches in 100 s; rows and messages not yet passed on. */

    /* From the stream. One that has gone is remembered while its folder holds pages. */
    bool is_present;
    uint64_t last_sequence;
    usec last_heard; /* On the NATS server's wall clock. */
} member;

/* For a client, which has only the wall clock to go by. Nodes decide by the stream's order. */
static inline bool member_is_alive(const member *m, usec wall)
{
    return m->is_present && wall < m->last_heard + 2 * m->lease;
}

typedef struct {
    uint64_t id, last_sequence;
} eviction;

typedef struct {
    member sender; /* An id of 0 marks a client's message, which asks to forget the node of that name. */
    slot_set claims, releases, counted;
    slot_totals totals[SLOT_COUNT]; /* Of the counted slots. */
    /* Each is void if its victim has been heard from since that sequence number. */
    eviction evictions[MOST_EVICTIONS];
    unsigned eviction_count;
} heartbeat;

void heartbeat_encode(const heartbeat *h, buf *out);
bool heartbeat_decode(span bytes, heartbeat *out);

typedef struct {
    uint64_t sequence; /* Of the last message applied. */
    buf members;
    uint64_t holders[SLOT_COUNT], granted_at[SLOT_COUNT];
    slot_totals totals[SLOT_COUNT];
    uint64_t finished_at, finished_journal; /* Where the nodes agreed that they were done, or 0. */

    uint64_t ring[SLOT_COUNT]; /* Who should hold each slot. Read it through ownership_ring. */
    bool ring_is_current;
    usec read_at; /* For a client: when it had read all this, on the wall clock. */
} ownership;

void ownership_apply(ownership *o, uint64_t sequence, const heartbeat *h, usec server_time);
void ownership_free(ownership *o); /* Leaves it empty. */

member *ownership_find(const ownership *o, uint64_t id);
const uint64_t *ownership_ring(ownership *o);
unsigned ownership_present(const ownership *o);

/* A checkpoint, from which a node can start without reading the stream from its beginning. */
void ownership_encode(const ownership *o, buf *out);
bool ownership_decode(span bytes, ownership *out);

/* The totals, and `nodes`. `wall` is now. */
json_t *ownership_to_json(const ownership *o, usec wall);
