/* dashboard/orders.h: the API's orders, and what is said of them. */
#pragma once

#include "dashboard/http.h"

void api_control(const request *r, response *out);
