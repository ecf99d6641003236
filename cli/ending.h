/* cli/ending.h: what a run says at its end: what was done, what was left and why, and what to do next. */
#pragma once

#include "cli/command.h"
#include "crawler/crawl.h"

/* `summary` is the answer to that question (monitor/answer.h). */
void print_ending(const invocation *call, const run_result *result, const json_t *summary, buf *out);
