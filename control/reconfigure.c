#include "control/reconfigure.h"

#include "export/query.h"
#include "settings/values.h"
#include "url/host.h"
#include "url/host_pattern.h"

static json_t *section_for(json_t *given, const char *typed, error *err)
{
    buf pattern = {0};
    json_t *section =
        host_pattern_parse(span_of(typed), &pattern) ? settings_section(given, buf_text(&pattern)) : NULL;
    if (!section)
        error_set(err, "'%.200s' is no host name. For a pattern of URLs, block takes --match", typed);
    buf_free(&pattern);
    return section;
}

static bool mark_hosts(const order *o, json_t *given, const char *flag, bool on, error *err)
{
    const char *typed;
    EACH_TEXT (o->hosts, typed) {
        json_t *section = section_for(given, typed, err);
        if (!section)
            return false;
        json_put(section, flag, on ? json_string("yes") : json_null());
    }
    return true;
}

static bool list_has(const json_t *list, const char *wanted)
{
    const char *text;
    EACH_TEXT (list, text)
        if (strcmp(text, wanted) == 0)
            return true;
    return false;
}

static bool block(const order *o, const json_t *now, json_t *given, bool on, error *err)
{
    const json_t *patterns = o->patterns;
    if (!json_array_size(patterns) && !json_array_size(o->hosts))
        return FAIL(err, "name a host, or give --match with a pattern");
    if (on && list_has(patterns, ""))
        return FAIL(err, "an empty pattern would block every URL");
    json_t *next = json_array();
    const char *pattern;
    EACH_TEXT (json_object_get(now, "blocked"), pattern)
        if (!list_has(patterns, pattern))
            json_array_append_new(next, json_string(pattern));
    EACH_TEXT (on ? patterns : NULL, pattern)
        json_array_append_new(next, json_string(pattern));
    json_put(given, "blocked", json_array_size(next) ? json_incref(next) : json_null());
    json_decref(next);
    return mark_hosts(o, given, "blocked", on, err);
}

static bool set_one(option_table options, bool for_host, const char *name, span value, json_t *target,
                    error *err)
{
    const option *row = option_find(
        options, for_host && strcmp(name, "max-host-pages") == 0 ? SPAN("max-pages") : span_of(name));
    const char *nearest = NULL;
    for (size_t i = 0; i < options.count; i++)
        option_offer_nearest(span_of(name), options.rows[i].name, &nearest);
    if (!row)
        return FAIL(err, "there is no setting '%.100s'%s%s%s", name, for_host ? " for one host" : "",
                    nearest ? ". The nearest is " : "", nearest ? nearest : "");
    if ((row->tags & SETTING_SECRET) || (!for_host && !(row->tags & SETTING_LIVE)))
        return FAIL(err, "%s can only be given when a run starts: tiptoe crawl --%s", name, name);
    if (span_is(value, "default"))
        json_put(target, row->name, json_null());
    else
        option_give(row, target, value);
    return true;
}

static bool set(const order *o, json_t *given, error *err)
{
    const char *host = o->host ? o->host : "", *name;
    json_t *target = *host ? section_for(given, host, err) : given, *value;
    buf text = {0};
    bool ok = target && (json_object_size(o->values) || FAIL(err, "name a setting and its value"));
    json_object_foreach ((json_t *)o->values, name, value) {
        buf_set(&text, json_span(value));
        if (!json_is_string(value))
            json_write(value, &text);
        ok = ok &&
             set_one(*host ? HOST_SETTINGS_TABLE : SETTINGS_TABLE, *host, name, buf_span(&text), target, err);
    }
    buf_free(&text);
    return ok;
}

json_t *settings_of_order(const order *o, const json_t *now, error *err)
{
    json_t *given = json_object();
    bool on = o->kind == ORDER_PAUSE || o->kind == ORDER_BLOCK, ok = true;
    if (o->kind == ORDER_SET)
        ok = set(o, given, err);
    else if (o->kind == ORDER_BLOCK || o->kind == ORDER_UNBLOCK)
        ok = block(o, now, given, on, err);
    else if (json_array_size(o->hosts))
        ok = mark_hosts(o, given, "paused", on, err);
    else
        json_put(given, "paused", on ? json_string("yes") : json_null());
    if (!ok)
        json_decref(given);
    return ok ? given : NULL;
}

static bool check_reasons(const json_t *reasons, error *err)
{
    const char *reason;
    EACH_TEXT (reasons, reason)
        if (!failure_by_name(span_of(reason)) && !(strlen(reason) == 3 && span_is_digits(span_of(reason))))
            return FAIL(err,
                        "--reason is timeout, broken, coding, too-large, status or an HTTP status, not '%s'",
                        reason);
    return true;
}

bool order_check(const order *o, error *err)
{
    if (!(ORDER_TABLE[o->kind].traits & ORDER_SETS)) {
        query *filters = check_reasons(o->reasons, err) ? query_new(o->filters, err) : NULL;
        query_free(filters);
        return filters;
    }
    json_t *given = settings_of_order(o, NULL, err), *values = given ? settings_merge(NULL, given) : NULL;
    settings *checked = values ? settings_new(values, err) : NULL;
    json_decref(given);
    json_decref(values);
    settings_free(checked);
    return checked;
}
