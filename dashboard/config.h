/* dashboard/config.h: what a dashboard serves, and to whom. */
#pragma once

#include "base/address.h"
#include "cluster/server.h"
#include "storage/store.h"

typedef struct {
    const char *folder;
    store *store;         /* The crawler's, if this is its process. Otherwise the dashboard opens its own. */
    nats_address cluster; /* With URLs and without a store, the dashboard has no folder at all. */
    ip_address address;
    uint16_t port;
    bool is_public;    /* Every user of the machine can read the folder anyway. */
    const char *token; /* NULL only on loopback. */
} dashboard_config;
