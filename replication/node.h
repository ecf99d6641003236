/* replication/node.h: makes a run one node of a cluster. It joins the replica to the threads that keep the
 * lease and carry the journal, and belongs to the writer. */
#pragma once

#include "cluster/server.h"
#include "replication/replica.h"

typedef struct node node;

typedef struct {
    store *store;
    replica *replica;
    nats_address address;
    const char *name; /* NULL: the folder's own, or else one is made. */
    unsigned weight;
    usec lease;

    void (*ring)(void *context); /* There is news for the writer. It is called on other threads. */
    void (*lost_node)(void *context, const char *text);
    void *context;
    order_listener *obey;
    void *obey_context;
} node_config;

node *node_new(const node_config *config);
void node_free(node *n); /* Accepts NULL. */

/* The steps of joining, in order. The second applies the settings, the scope and the orders that there are.
 */
bool node_connect(node *n, error *err);
bool node_catch_up(node *n, error *err);
bool node_start(node *n, scheduler *s, error *err);
bool node_is_caught_up(const node *n);
uint64_t node_member_id(const node *n);

/* Applies what has come, and moves slots. `is_idle`: the frontier has nothing to do. Gives whether to call
 * it again at once. */
bool node_step(node *n, bool is_idle, double rate);
/* Whether NATS has closed the connection for good or has lost the crawl, and it is time to join again. */
bool node_must_rejoin(node *n);
void node_disconnect(node *n);

bool node_wants_commit(const node *n);
bool node_has_seen_finish(const node *n);
/* One node has to speak for the cluster, and it is the one that holds the first slot. */
bool node_is_first(const node *n);
int64_t node_cluster_fetched(const node *n);
void node_leave(node *n);
/* Whether it has handed everything over, or has waited long enough for NATS. */
bool node_has_left(const node *n);
/* Puts the cluster, as this node last saw it, where `status` and alerts find it. */
void node_store_view(node *n);
