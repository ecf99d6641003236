/* control/service.h: a running node answers the cluster's clients from its store.
 *
 * A request is a JSON question (monitor/answer.h) and, for "entries", an export's cursor. The answer is
 * JSON, with "error" on a failure, and then bytes: a body, or the next cursor and some batches. It has a
 * connection of its own, so that an export over a slow link never holds up a heartbeat. */
#pragma once

#include "cluster/nats.h"
#include "storage/store.h"

typedef struct service service;

/* Borrows all that it is given. NULL on failure. */
service *service_start(store *s, const nats_address *address, const char *node, uint64_t member_id,
                       error *err);
void service_stop(service *s); /* Accepts NULL. */

/* The client's side: the first sends the question, and the second waits for the answer. That replaces *rest
 * with its bytes, and gives NULL on failure. */
void service_ask(caller *c, uint64_t member_id, const json_t *question, span extra);
json_t *service_await(caller *c, buf *rest);
