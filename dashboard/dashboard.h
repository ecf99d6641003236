/* dashboard/dashboard.h: the web dashboard, its JSON API and /metrics, on libmicrohttpd. */
#pragma once

#include "base/address.h"
#include "base/error.h"
#include "storage/store.h"

typedef struct dashboard dashboard;

typedef struct {
    const char *folder;
    store *store; /* The crawler's, if this is its process. Otherwise the dashboard opens its own. */
    ip_address address;
    uint16_t port;
    const char *token; /* NULL only on loopback. */
} dashboard_config;

/* Fills in the address, the port and the token. False on wrong usage. */
bool dashboard_configure(dashboard_config *config, const char *listen, const char *token, error *err);

/* Says where it can be reached. NULL on failure. */
dashboard *dashboard_start(const dashboard_config *config, error *err);
void dashboard_stop(dashboard *d); /* Accepts NULL. */
