/* crawler/steering.h: the orders that only change settings: pause, resume, block, unblock and set. */
#pragma once

#include "settings/settings.h"

bool is_steering(const json_t *order);
/* The settings that the order gives anew, where `now` holds the present ones. NULL if it is wrong. */
json_t *steering_settings(const json_t *order, const json_t *now, error *err);
/* Whether an order of any kind is free of wrong values, as far as can be told without the crawl. */
bool steering_check(const json_t *order, error *err);
