/* crawler/remote.h: a client of a cluster. It has no folder: it reads the control stream, asks the
 * running nodes, and appends to the journal. */
#pragma once

#include "cluster/server.h"
#include "crawler/seeds.h"
#include "export/source.h"

typedef struct remote remote;

/* With `creates`, makes the cluster's streams if there are none. NULL on failure. */
remote *remote_open(const nats_address *address, bool creates, error *err);
void remote_close(remote *r); /* Accepts NULL. */

json_t *remote_ask(remote *r, const json_t *question, buf *body, error *err);
bool remote_order(remote *r, const json_t *order, error *err);
bool remote_add(remote *r, seed_list *seeds, error *err);
bool remote_forget(remote *r, const char *node, error *err);

/* Takes r. NULL on failure, as when a node that has pages is not running. */
source *remote_source(remote *r, const selection *which, error *err);
