/* notify/queues.h: each channel's queue of alerts in the store, and the sender that empties it. They belong
 * to the writer. */
#pragma once

#include "cluster/server.h"
#include "frontier/frontier.h"
#include "notify/rules.h"

typedef struct {
    store *store;
    frontier *frontier;
    const alert_config *config;

    json_t *state; /* It is stored with each step. */
    char id[20];   /* The crawl's, for the ids of its alerts. */
    json_t *stored_state;
    buf outlets;
    usec ends_at;
} alert_queues;

/* The first three members must be set. Call queues_close whatever the result. */
bool queues_open(alert_queues *q, const nats_address *feed, error *err);
void queues_close(alert_queues *q);

/* Gives out the number of the next alert. */
uint64_t queues_next_number(alert_queues *q);
void queues_add(alert_queues *q, const char *channel, uint64_t number, const json_t *alert);
/* Drops what has been sent, and sets aside what has been refused. */
void queues_step(alert_queues *q);
void queues_committed(alert_queues *q);
/* At the end of a run: whether to wait a little longer. */
bool queues_are_busy(alert_queues *q, bool is_busy);
