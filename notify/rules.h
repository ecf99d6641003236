/* notify/rules.h: the [channel] and [alert] sections of a settings file. They hold secrets, so they
 * are never stored: a run sends alerts only if it is given the file. */
#pragma once

#include "export/query.h"
#include "settings/file.h"

/* clang-format off */
#define EVENTS(X) \
    X(FINISHED, "finished") X(STALLED, "stalled") X(FAILED, "failed") X(PARKED, "parked") \
    X(ERRORS, "errors") X(DISK, "disk") X(NODE_LOST, "node-lost") X(NEW, "new") X(CHANGED, "changed") \
    X(MARKUP, "markup") X(GONE, "gone")
/* clang-format on */

#define ALERT_AS_ENUM(id, name) ALERT_##id,
typedef enum { EVENTS(ALERT_AS_ENUM) ALERT_COUNT } alert_kind;

const char *alert_name(alert_kind kind);

typedef struct {
    const char *name, *url;
    usec every;
    const char *secret, *body, *content_type;
    int escape;
    const json_t *headers, *to;
    const char *from, *user, *ca_file;
} channel_config;

typedef struct {
    const char *name, *on, *message;
    const json_t *channels, *matches, *hosts;
    usec after;
    int64_t above, below;

    bool events[ALERT_COUNT];
    query *filter;
} alert_rule;

typedef struct {
    json_t *values;
    buf channels, rules;
} alert_config;

extern const section_kind ALERT_SECTIONS[];

/* End it with alert_config_free, whatever the result. */
bool alert_config_read(alert_config *config, const json_t *given, error *err);
void alert_config_free(alert_config *config);

bool channel_is_mail(const channel_config *channel);
bool rule_uses(const alert_rule *rule, const char *channel);
