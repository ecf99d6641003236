/* tests/simulation/cluster.h: several worlds as the nodes of one crawl, over a journal in memory.
 * It stands in for NATS and for the leases, which tests/cluster tries by themselves. */
#pragma once

#include "replication/handover.h"
#include "tests/simulation/world.h"

#define NODES 3
#define TAKEOVER (5 * SECOND)

typedef struct {
    world world;
    slot_state slots[SLOT_COUNT];
    uint64_t sent, resent_up_to, rewinds_seen;
    usec died_at;
    bool is_wanted; /* The ring gives it slots. */
} simulated_node;

typedef struct {
    simulated_node nodes[NODES];
    buf messages;
    uint64_t last_of[JOURNAL_PARTS], rewinds, ring_seed, last_grant;
    simulated_node *holders[SLOT_COUNT];
    uint64_t grants[SLOT_COUNT];
} simulated_cluster;

/* Each node is a copy of the model. */
simulated_cluster *cluster_open(const world *model, const char *given);
void cluster_close(simulated_cluster *c);

/* Lets a moment pass. Gives whether all nodes are up, and none has anything to do. */
bool cluster_tick(simulated_cluster *c);
void cluster_kill(simulated_node *n);
void cluster_revive(simulated_node *n);
/* The journal loses its newest messages. */
void cluster_rewind(simulated_cluster *c, uint64_t lost);
