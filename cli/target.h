/* cli/target.h: the crawl that a command is about: the one in a folder or, with --cluster, all of its nodes.
 */
#pragma once

#include "cli/command.h"
#include "export/source.h"

/* Puts a question (monitor/answer.h), and takes it. NULL on failure. `body` may be NULL. */
json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err);

/* The totals of the first --dir, whatever --cluster says. NULL if it cannot be read. */
json_t *target_folder_totals(const invocation *call);

/* Gives an order (crawler/orders.h), and takes it. Gives the sums of the answers, or NULL on failure. */
json_t *target_order(const invocation *call, json_t *order, error *err);
/* Passes on the settings that the command was given, if there are any. */
bool target_configure(const invocation *call, error *err);
/* Both, for the seeds that the arguments name. It makes the crawl if there is none. */
json_t *target_add_seeds(const invocation *call, error *err);

source *target_source(const invocation *call, const selection *which, error *err);
