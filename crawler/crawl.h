/* crawler/crawl.h: one run of a crawl. The calling thread becomes the writer. */
#pragma once

#include "cluster/server.h"
#include "control/order.h"
#include "control/seeds.h"

typedef enum { ENDED_FINISHED, ENDED_AT_BUDGET, ENDED_AT_TIME, ENDED_BY_ORDER, ENDED_BY_SIGNAL } ending;

typedef struct {
    ending ending;
    usec took;
    int64_t requests; /* In this run. */
    bool is_strict;
    const char *spent_budget; /* The option's name, or NULL. */
    bool has_stored;          /* It can without a request, by rendering a stored shell. */
} run_result;

/* What belongs to one process, and is not stored with the crawl. */
typedef struct {
    const char *serve, *token, *publish, *node;
    int64_t weight;
    usec lease;
} run_options;

typedef struct {
    const json_t *settings; /* Those that are given anew. */
    const json_t *given;    /* The other options, with the settings file's alerts. */
    run_options options;
    nats_address nats;
    seed_list *seeds;         /* May be NULL. */
    const order *first_order; /* May be NULL. */
} run_plan;

/* Takes the seeds and the first order, and then fetches until there is a reason to end. */
bool crawl_run(store *s, const run_plan *plan, run_result *result, error *err);
