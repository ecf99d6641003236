/* crawler/inbox.h: the way to the writer: jobs that have come back, and calls from other threads.
 * Waking a thread costs as much as a tenth of a page, so the writer is left asleep unless it is needed. */
#pragma once

#include "frontier/job.h"

typedef struct inbox inbox;

typedef struct pending_call {
    struct pending_call *next;
    void *request;
    bool is_done;
} pending_call;

/* Workers start no fetch while the jobs here hold more than `most_bytes`. */
inbox *inbox_new(size_t most_bytes);
void inbox_free(inbox *in); /* Accepts NULL. */

/* Takes the job. It never waits, since its caller is an event loop with other requests in flight. */
void inbox_put(inbox *in, job *j);
bool inbox_has_room(inbox *in);
void inbox_ring(inbox *in);
/* Waits until the writer has answered. False if it has gone. */
bool inbox_call(inbox *in, void *request);

/* For the writer. Waits for up to `patience`, then gives all the jobs, oldest first.
 * *was_full says that the workers may be waiting for room. */
job *inbox_take(inbox *in, usec patience, bool *was_full);
pending_call *inbox_take_calls(inbox *in);
void inbox_answer(inbox *in, pending_call *calls);
/* From now on jobs are dropped and calls are refused. */
void inbox_close(inbox *in);
