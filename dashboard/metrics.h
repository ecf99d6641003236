/* dashboard/metrics.h: /metrics, in Prometheus's text format. */
#pragma once

#include "dashboard/http.h"

void serve_metrics(const request *r, response *out);
