/* cluster/beat.h: the thread that keeps a node's lease: it appends a heartbeat, and reads the control
 * stream up to it. It does nothing else, so that no load can make a node look dead. */
#pragma once

#include "cluster/roster.h"
#include "cluster/tenure.h"

typedef struct beat beat;

/* `changed` is called with the lock held, after each reading. NULL on failure. */
beat *beat_start(nats *n, const member *self, void (*changed)(void *context, const tenure *t), void *context,
                 error *err);
void beat_stop(beat *b); /* Accepts NULL. */

tenure *beat_lock(beat *b);
/* With `hurry`, the next heartbeat goes at once. */
void beat_unlock(beat *b, bool hurry);
