/* crawler/service.h: a running node answers the cluster's clients from its store.
 *
 * A request is a JSON question (monitor/answer.h) and, for "entries", an export's cursor. The answer
 * is JSON, with "error" on a failure, and then bytes: a body, or the next cursor and a batch. */
#pragma once

#include "cluster/nats.h"
#include "storage/store.h"

typedef struct {
    store *store;
    nats *nats;
    const char *node;
} service;

/* It runs until nats_stop_listening. */
bool service_start(service *s, uint64_t member_id, error *err);

/* The client's side. Replaces *rest with the answer's bytes. NULL on failure. */
json_t *service_ask(caller *c, nats *n, uint64_t member_id, const json_t *question, span extra, buf *rest,
                    error *err);
