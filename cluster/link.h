/* cluster/link.h: what nats.c and streams.c share. */
#pragma once

#include "cluster/nats.h"

typedef struct {
    const char *subject, *id;
    span body;
    json_t *reply; /* The caller of nats_request_all owns it. NULL where no one serves the subject. */
} nats_request;

/* False if a reply did not come in time. */
bool nats_request_all(caller *c, nats_request *requests, size_t count, error *err);
nats *caller_connection(const caller *c);
const char *nats_crawl_name(const nats *n);
