/* control/joining.h: a node's side of the cluster's settings and orders: agreeing on the former as it joins,
 * and obeying the latter as the journal brings them. */
#pragma once

#include "control/execute.h"
#include "replication/node.h"

typedef struct {
    executor *executor;
    node *node;
    bool is_newcomer; /* It has not read this journal before, and is reading it now. */
    bool has_settings;
    order_progress progress; /* Of the long order that is under way. */
} joining;

/* For node_config, with the joining as its context. */
order_listener joining_obey;

/* Connects, and brings the folder's settings up to the cluster's. What is `given` then goes over those.
 * It is NULL for a run that joins again. */
bool joining_join(joining *j, const json_t *given, error *err);
