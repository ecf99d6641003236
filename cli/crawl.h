/* cli/crawl.h: a run of the crawler, for the two commands that start one. */
#pragma once

#include "cli/command.h"
#include "control/order.h"

extern const option_table RUN_TABLE;

/* `first_order` may be NULL. It is carried out before the run. Gives the exit code. */
int run_crawler(invocation *call, const order *first_order);

/* Checks the settings that were given, by themselves. */
bool check_given_settings(const invocation *call, error *err);
