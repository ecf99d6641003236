/* cli/target.h: the crawl that a command is about: the one in a folder or, with --cluster, all of its nodes.
 */
#pragma once

#include "cli/command.h"
#include "control/order.h"

/* Puts a question (monitor/answer.h), and takes it. NULL on failure. `body` may be NULL. */
json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err);
/* The totals of the first --dir, whatever --cluster says. NULL if it cannot be read. */
json_t *target_folder_totals(const invocation *call);

bool target_order(const invocation *call, const order *o, order_result *result, error *err);
/* Passes on the settings that the command was given, if there are any, and then the order. For "add", that
 * is for the seeds that the arguments name, and it makes the crawl if there is none. */
bool target_configure_and_order(const invocation *call, order o, order_result *result, error *err);
void say_outcome(const order *o, const order_result *result);
/* Checks it, gives it, says what came of it, and gives the exit code. Takes `owned`, which it borrows from.
 */
int give_order(const invocation *call, order o, json_t *owned);
