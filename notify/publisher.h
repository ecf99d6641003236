/* notify/publisher.h: puts events of the feed on a NATS stream. It connects at the first need. */
#pragma once

#include "cluster/streams.h"

typedef struct {
    nats_address address;
    const char *crawl_id; /* With an event's cursor, it makes the id by which NATS drops a repeat. */
    nats *nats;
    caller *caller;
} publisher;

bool publisher_send(publisher *p, const json_t *events, error *err);
void publisher_close(publisher *p);
