/* control/execute.h: carries orders out. The same code serves a running crawl and a stopped one. */
#pragma once

#include "control/order.h"
#include "replication/replica.h"

typedef struct {
    replica *replica;
    bool stop_is_asked, has_reconfigured; /* For the run to see. */
} executor;

/* Each does a slice of a long order, and adds to *result, whose `next` says where it goes on. In a cluster
 * the first sends most orders round by the journal, so that every node has them in one sequence. */
bool execute(executor *e, const order *o, order_result *result, error *err);
bool execute_from_cluster(executor *e, const order *o, order_result *result, error *err);
/* All of it, with commits between the slices. */
bool execute_whole(executor *e, order o, order_result *result, error *err);

/* Tells the other nodes those of the values that belong to the crawl, and not to one node. */
void share_settings(replica *r, const json_t *values);
