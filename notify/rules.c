#include "notify/rules.h"

#include "notify/template.h"

#include <errno.h>
#include <unistd.h>

#define ALERT_AS_NAME(id, name) name,
static const char *const event_names[] = {EVENTS(ALERT_AS_NAME)};

#define CHANNEL(field) offsetof(channel_config, field)
static const option channel_rows[] = {
    {"url", OPTION_TEXT, CHANNEL(url)},
    {"every", OPTION_DURATION, CHANNEL(every), "S", "1m", .most = 30 * DAY},
    {"secret", OPTION_TEXT, CHANNEL(secret)},
    {"template", OPTION_TEXT, CHANNEL(body), "TEXT",
     "{\"id\":\"{{id}}\",\"text\":\"{{message}}\",\"alerts\":{{alerts}}}"},
    {"content-type", OPTION_TEXT, CHANNEL(content_type), "TYPE", "application/json"},
    {"escape", OPTION_CHOICE, CHANNEL(escape), "none|html", "none"},
    {"header", OPTION_LIST, CHANNEL(headers)},
    {"from", OPTION_TEXT, CHANNEL(from)},
    {"to", OPTION_LIST, CHANNEL(to)},
    {"user", OPTION_TEXT, CHANNEL(user)},
    {"ca-file", OPTION_TEXT, CHANNEL(ca_file)},
};

#define RULE(field) offsetof(alert_rule, field)
static const option rule_rows[] = {
    {"on", OPTION_TEXT, RULE(on)},
    {"channel", OPTION_LIST, RULE(channels)},
    {"message", OPTION_TEXT, RULE(message), "TEXT", "{{event}}: {{detail}}"},
    {"match", OPTION_LIST, RULE(matches)},
    {"host", OPTION_LIST, RULE(hosts)},
    {"after", OPTION_DURATION, RULE(after), "S", "10m", .least = SECOND},
    {"above", OPTION_COUNT, RULE(above), "PERCENT", "20", .most = 100},
    {"below", OPTION_SIZE, RULE(below), "SIZE", "2G"},
};

const section_kind ALERT_SECTIONS[] = {
    {"channel", {channel_rows, COUNT_OF(channel_rows)}}, {"alert", {rule_rows, COUNT_OF(rule_rows)}}, {0}};

const char *alert_name(alert_kind kind)
{
    return event_names[kind];
}

bool channel_is_mail(const channel_config *channel)
{
    return span_begins(span_of(channel->url), "smtp");
}

bool rule_uses(const alert_rule *rule, const char *channel)
{
    const char *names;
    EACH_TEXT (rule->channels, names)
        for (span rest = span_of(names), name; (name = span_word(&rest)).len;)
            if (span_equal(name, span_of(channel)))
                return true;
    return false;
}

static bool check_channel(const channel_config *c, error *err)
{
    span rest = span_of(c->url);
    if (!span_among(span_cut(&rest, ':'), "http https smtp smtps") || !span_begins(rest, "//"))
        return FAIL(err, "it needs a url that begins http://, https://, smtp:// or smtps://");
    if (channel_is_mail(c) && (!c->from || !json_array_size(c->to)))
        return FAIL(err, "mail needs \"from\" and \"to\"");
    if (c->ca_file && access(c->ca_file, R_OK) != 0)
        return FAIL(err, "cannot read the ca-file %s: %s", c->ca_file, strerror(errno));
    return template_check(c->body, DIGEST_NAMES, err);
}

static bool read_events(alert_rule *rule, error *err)
{
    for (span rest = span_of(rule->on), word; (word = span_word(&rest)).len;) {
        alert_kind kind = 0;
        while (kind < ALERT_COUNT && !span_is(word, event_names[kind]))
            kind++;
        if (kind == ALERT_COUNT) {
#define ALERT_AS_WORD(id, name) " " name
            return FAIL(err, "there is no event '%.*s'. There are:" EVENTS(ALERT_AS_WORD), SPAN_ARG(word));
        }
        rule->events[kind] = true;
    }
    return rule->on || FAIL(err, "it needs \"on\", with the events that it is about");
}

static bool check_rule(alert_rule *rule, const json_t *values, const json_t *channels, error *err)
{
    const char *names;
    EACH_TEXT (rule->channels, names)
        for (span rest = span_of(names), name; (name = span_word(&rest)).len;)
            if (!json_object_getn(channels, name.ptr, name.len))
                return FAIL(err, "there is no [channel %.*s]", SPAN_ARG(name));
    if (!json_array_size(rule->channels))
        return FAIL(err, "it needs a \"channel\"");
    json_t *filters = json_pack("{sO*sO*}", "match", json_object_get(values, "match"), "host",
                                json_object_get(values, "host"));
    rule->filter = query_new(filters, err);
    json_decref(filters);
    return rule->filter && read_events(rule, err) && template_check(rule->message, ALERT_NAMES, err);
}

bool alert_config_read(alert_config *config, const json_t *given, error *err)
{
    *config = (alert_config){json_deep_copy(given)};
    const char *name;
    json_t *values, *channels = json_object_get(config->values, "channel");
    json_object_foreach (channels, name, values) {
        channel_config channel = {name};
        if (!options_read(ALERT_SECTIONS[0].table, values, &channel, err) || !check_channel(&channel, err))
            return FAIL(err, "[channel %s]: %s", name, err->text);
        BUF_PUSH(&config->channels, channel);
    }
    json_object_foreach (json_object_get(config->values, "alert"), name, values) {
        alert_rule rule = {name};
        bool ok = options_read(ALERT_SECTIONS[1].table, values, &rule, err) &&
                  check_rule(&rule, values, channels, err);
        BUF_PUSH(&config->rules, rule);
        if (!ok)
            return FAIL(err, "[alert %s]: %s", name, err->text);
    }
    return true;
}

void alert_config_free(alert_config *config)
{
    BUF_EACH (config->rules, alert_rule, rule)
        query_free(rule->filter);
    buf_free(&config->rules);
    buf_free(&config->channels);
    json_decref(config->values);
}
