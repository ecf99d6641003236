/* cli/target.h: the crawl that a command is about: the one in a folder or, with --cluster, all of its nodes.
 */
#pragma once

#include "cli/command.h"
#include "export/source.h"

/* Puts a question (monitor/answer.h), and takes it. NULL on failure. `body` may be NULL. */
json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err);

/* Gives an order (crawler/orders.h), and takes it. Gives the sums of the answers, or NULL on failure. */
json_t *target_order(const invocation *call, json_t *order, error *err);
/* The same for the seeds that the arguments name. It makes the crawl if there is none. */
json_t *target_add_seeds(const invocation *call, error *err);

source *target_source(const invocation *call, const selection *which, error *err);
