/* notify/deliver.h: sends a digest of alerts to a webhook or by mail, through libcurl. It blocks. */
#pragma once

#include "notify/rules.h"

#include <stdatomic.h>

typedef enum {
    DELIVERED,
    DELIVERED_IN_PART, /* Some recipients were refused, which *err says. */
    DEFERRED,
    REFUSED, /* For good, and maybe for its size or for one of its alerts. */
    REFUSED_WHATEVER_IT_HOLDS,
} delivery;

/* `alerts` is a list of objects with "id" and "message". `cancel` may be NULL. No error names the URL, which
 * may be a secret. With `waits_for_all`, a mail is deferred if one of its recipients is. */
delivery deliver(const channel_config *channel, const json_t *alerts, bool waits_for_all,
                 const atomic_bool *cancel, error *err);

/* The object that stands for one alert. Takes `facts`, which has some of ALERT_NAMES. */
json_t *alert_make(const char *id, const char *event, const char *message_template, json_t *facts);
