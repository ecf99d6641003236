/* monitor/print.h: the JSON of the other files here as text for a person. All of it is safe for a terminal.
 */
#pragma once

#include "base/json.h"

void print_status(const json_t *status, buf *out);
void print_host(const json_t *detail, buf *out);
void print_explanation(const json_t *explanation, buf *out);

/* What is left, and why: parked hosts, skips, and seeds that gave no page. */
void print_leftovers(const json_t *status, buf *out);
void print_seeds(const json_t *seeds, buf *out);

/* 1,234,567 */
short_text format_count(int64_t count);
/* "1 page", "2 pages". */
short_text format_amount(int64_t count, const char *noun);
