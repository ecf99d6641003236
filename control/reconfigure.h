/* control/reconfigure.h: the orders that only change settings: pause, resume, block, unblock and set. */
#pragma once

#include "control/order.h"

/* The settings that the order gives anew, where `now` holds the present ones. NULL if it is wrong. */
json_t *settings_of_order(const order *o, const json_t *now, error *err);
/* Whether an order of any kind is free of wrong values, as far as can be told without the crawl. */
bool order_check(const order *o, error *err);
