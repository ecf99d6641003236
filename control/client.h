/* control/client.h: takes orders to the crawl in a folder: over its socket while it runs, and otherwise by
 * opening its store. */
#pragma once

#include "control/order.h"

typedef struct folder_client folder_client;

typedef enum {
    CLIENT_RUNNING, /* It never opens the store, which the caller may have open. */
    CLIENT_EXISTING,
    CLIENT_CREATE, /* It makes the crawl if there is none. */
} client_mode;

folder_client *client_open(const char *folder, client_mode mode);
/* Carries an order out to its end, and adds to *result. */
bool client_send(folder_client *c, order o, order_result *result, error *err);
/* Makes it all durable, if `ok`, and frees c. Gives whether all went well. */
bool client_finish(folder_client *c, bool ok, error *err);
