/* control/remote.h: a client of a cluster. It has no folder: it reads the control stream, asks the running
 * nodes, and appends to the journal. */
#pragma once

#include "cluster/control_stream.h"
#include "control/order.h"

#define STAY_ADVICE "Start it with tiptoe crawl --cluster ... --stay"

typedef struct {
    nats *nats;
    caller *caller;
    ownership owners;
    stream_info journal;
} remote;

/* With `creates`, makes the cluster's streams if there are none. NULL on failure. */
remote *remote_open(const nats_address *address, bool creates, error *err);
void remote_close(remote *r); /* Accepts NULL. */

/* Replaces *bytes, which may be NULL, with those of the answer. NULL if there is none. */
json_t *remote_ask_node(remote *r, const member *m, const json_t *question, buf *bytes, error *err);
/* False, with the advice, if a node that has pages is not running. */
bool remote_has_all_pages(const remote *r, error *err);

bool remote_order(remote *r, const order *o, error *err);
