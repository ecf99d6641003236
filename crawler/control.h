/* crawler/control.h: takes orders to a crawl: over its Unix socket while it runs, and otherwise by
 * opening its store. Only the crawl's owner can use the socket. */
#pragma once

#include "crawler/inbox.h"
#include "crawler/orders.h"

typedef struct control_server control_server;

/* Each order becomes a call in the inbox, whose request is an order_call. NULL on failure. */
control_server *control_listen(const char *folder, inbox *in, error *err);
/* Close the inbox first. Accepts NULL. */
void control_close(control_server *server);

typedef struct control control;

typedef enum {
    CONTROL_RUNNING, /* It never opens the store, which the caller may have open. */
    CONTROL_EXISTING,
    CONTROL_CREATE, /* It makes the crawl if there is none. */
} control_mode;

control *control_open(const char *folder, control_mode mode);
/* Carries an order out to its end, and adds the numbers of its answers to *totals. */
bool control_send(control *c, const json_t *order, span seeds, json_t *totals, error *err);
/* Makes it all durable, if `ok`, and frees c. Gives whether all went well. */
bool control_finish(control *c, bool ok, error *err);
