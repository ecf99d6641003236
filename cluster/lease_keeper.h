/* cluster/lease_keeper.h: the thread that keeps a node's lease: it appends a heartbeat, and reads the control
 * stream up to it. It does nothing else, so that no load can make a node look dead. */
#pragma once

#include "cluster/control_stream.h"
#include "cluster/lease.h"

typedef struct lease_keeper lease_keeper;

/* It gets no lease before `quiet_until`. `changed` is called with the lock held, after each reading. NULL on
 * failure. */
lease_keeper *lease_keeper_start(nats *n, const member *self, usec quiet_until,
                                 void (*changed)(void *context, const lease_state *t), void *context,
                                 error *err);
void lease_keeper_stop(lease_keeper *b); /* Accepts NULL. */

lease_state *lease_keeper_lock(lease_keeper *b);
/* With `hurry`, the next heartbeat goes at once. */
void lease_keeper_unlock(lease_keeper *b, bool hurry);
