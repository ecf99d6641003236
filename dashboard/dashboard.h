/* dashboard/dashboard.h: the web dashboard, its JSON API and /metrics, on libmicrohttpd. */
#pragma once

#include "dashboard/config.h"

typedef struct dashboard dashboard;

/* Fills in the address, the port and the token. False on wrong usage. */
bool dashboard_configure(dashboard_config *config, const char *listen, const char *token, error *err);

/* Says where it can be reached. NULL on failure. */
dashboard *dashboard_start(const dashboard_config *config, error *err);
void dashboard_stop(dashboard *d); /* Accepts NULL. */
