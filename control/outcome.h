/* control/outcome.h: what came of an order, in words for the command line and the dashboard alike. */
#pragma once

#include "control/order.h"

/* Appends one line. Gives false if the order may not have done what the user meant. */
bool order_tell_outcome(const order *o, const order_result *result, buf *out);
