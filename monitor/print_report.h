/* monitor/print_report.h: a report as text for a person, safe for a terminal. */
#pragma once

#include "base/json.h"

void print_report(const json_t *report, buf *out); /* Those of its sections that it has. */
