/* crawler/orders.h: everything that an operator can tell a crawl. The same code serves a running
 * crawl and a stopped one. An order is a JSON object whose "do" names it; docs/api.md lists them. */
#pragma once

#include "frontier/frontier.h"

typedef struct {
    const json_t *order;
    span seeds; /* A batch, for "add". */
    bool is_from_cluster;
    json_t *answer; /* The caller owns it. It has "error" if the order was refused. */
} order_call;

/* In a cluster, all but "add" and "stop" go round by the journal, so that every node has them in one order.
 * A long order does a part of its work, and answers with "next": the order that goes on from there. */
void orders_apply(frontier *f, order_call *c);

/* Tells the other nodes those of the values that belong to the crawl, and not to one node. */
void orders_share_settings(frontier *f, const json_t *values);

/* Has an order answered, wherever the crawl is. These two take a frontier for their context. */
typedef bool order_courier(void *context, order_call *c, error *err);
order_courier orders_deliver_here, orders_deliver_from_cluster;

/* Carries an order out to its end, and adds the numbers of its answers to *totals, which may be NULL. */
bool orders_complete(const json_t *order, span seeds, order_courier *deliver, void *context, json_t *totals,
                     error *err);
