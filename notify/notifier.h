/* notify/notifier.h: turns what happens in a crawl into alerts. It belongs to the writer, so an alert
 * enters its channel's queue in the transaction that holds its cause. */
#pragma once

#include "cluster/server.h"
#include "frontier/frontier.h"
#include "notify/rules.h"

typedef struct notifier notifier;

/* `given` has the settings file's sections; `feed` has no URLs unless there is --publish. NULL on failure. */
notifier *notifier_start(store *s, frontier *f, const char *node, const json_t *given,
                         const nats_address *feed, error *err);
void notifier_stop(notifier *n); /* Accepts NULL. */

/* Looks for events, and drops from the queues what has been sent. */
void notifier_step(notifier *n);
void notifier_committed(notifier *n);
/* For the events that only the caller can see. */
void notifier_raise(notifier *n, alert_kind kind, const char *detail);

/* At the end of a run: whether to wait a little longer for alerts to go out. */
bool notifier_is_busy(notifier *n);
/* The store cannot be written, so this one is sent at once, with one try. */
void notifier_send_failure(notifier *n, const char *detail);
