/* control/socket.h: the Unix socket by which orders reach a running crawl. Only its owner can use it. */
#pragma once

#include "control/order.h"

typedef struct control_server control_server;

typedef struct {
    const order *order;
    order_result result;
    bool is_refused;
    error refusal;
} order_call;

/* It is called on the socket's thread, and gives false if the crawl takes no more orders. */
typedef bool call_handler(void *context, order_call *call);

control_server *control_listen(const char *folder, call_handler *handle, void *context,
                               error *err); /* NULL on failure. */
void control_close(control_server *server); /* Accepts NULL. */

/* False, with errno, if no crawl answered. */
bool control_call(const char *folder, order_call *call);
