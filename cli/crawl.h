/* cli/crawl.h: a run of the crawler, for the commands that start one. */
#pragma once

#include "cli/command.h"
#include "crawler/crawl.h"

extern const option_table RUN_TABLE;

typedef int run_conclusion(const invocation *call, store *s, const run_result *result);

/* `first_order` is carried out before the run, and `conclude` takes the summary's place. Both may be NULL.
 * Gives the exit code. */
int run_crawler(invocation *call, const order *first_order, run_conclusion *conclude);

/* Checks the settings that were given, by themselves. */
bool check_given_settings(const invocation *call, error *err);
