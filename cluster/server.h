/* cluster/server.h: where the NATS servers are, and how to be let in. */
#pragma once

typedef struct {
    const char *urls; /* With commas between. NULL for a crawl on one machine. */
    const char *name; /* Of the crawl. */
    const char *credentials, *ca, *certificate, *key;
} nats_address;
