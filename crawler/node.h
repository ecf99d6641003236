/* crawler/node.h: makes a run one node of a cluster. It joins the frontier to the heartbeat and the
 * journal, and moves each slot through replay, use, draining and release. It belongs to the writer. */
#pragma once

#include "crawler/crawl.h"
#include "crawler/inbox.h"
#include "notify/notifier.h"

typedef struct node node;

/* Connects, and brings the folder's settings and scope up to the cluster's. NULL on failure. */
node *node_open(store *s, frontier *f, const run_plan *plan, inbox *in, error *err);
void node_close(node *n); /* Accepts NULL. */

bool node_start(node *n, scheduler *s, notifier *alerts, error *err);
/* Applies what has come, and moves slots. `is_idle`: the frontier has nothing to do. */
void node_step(node *n, bool is_idle, double rate);
/* False, with the cause, if the node has had to wind down. */
bool node_check(const node *n, error *err);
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
