#include "settings/values.h"

/* In a section, this says that the host had credentials; among the options, which others there were. */
#define HAD "had-credentials"
#define FROM_OPTIONS "options"

json_t *settings_section(json_t *values, const char *host_pattern)
{
    return json_child(json_child(values, "hosts"), host_pattern);
}

static void drop_empty(json_t *values)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (values, next, name, value)
        if (json_is_null(value) || (json_is_object(value) && !json_object_size(value)))
            json_object_del(values, name);
}

/* A null takes a value away. */
json_t *settings_merge(const json_t *stored, const json_t *given)
{
    json_t *merged = stored ? json_deep_copy(stored) : json_object(), *copy = json_deep_copy(given), *section;
    const char *name;
    json_object_update_recursive(merged, copy);
    json_decref(copy);
    json_object_foreach (json_object_get(merged, "hosts"), name, section)
        drop_empty(section);
    drop_empty(json_object_get(merged, "hosts"));
    drop_empty(merged);
    return merged;
}

static bool has_tags(const option *row, const json_t *value, unsigned tags)
{
    bool is_proxy_with_password = strcmp(row->name, "proxy") == 0 && span_has(json_span(value), '@');
    return (row->tags | (is_proxy_with_password ? SETTING_SECRET : 0)) & tags;
}

json_t *settings_without(const json_t *values, unsigned tags)
{
    json_t *kept = json_deep_copy(values), *section;
    const char *name;
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++) {
        const json_t *value = json_object_get(values, row->name);
        if (!value || !has_tags(row, value, tags))
            continue;
        json_object_del(kept, row->name);
        if (has_tags(row, value, tags & SETTING_SECRET) && !(row->tags & tags & SETTING_LOCAL))
            json_put(json_child(kept, HAD), row->name, json_true());
    }
    json_object_foreach (json_object_get(kept, "hosts"), name, section)
        for (const option *row = HOST_SETTINGS_TABLE.rows;
             row < HOST_SETTINGS_TABLE.rows + HOST_SETTINGS_TABLE.count; row++)
            if ((row->tags & tags) && json_object_del(section, row->name) == 0 &&
                !json_object_get(section, HAD))
                json_put_text(section, HAD, "section");
    return kept;
}

json_t *settings_to_store(const json_t *values)
{
    return settings_without(values, SETTING_ONCE | SETTING_SECRET);
}

json_t *settings_to_share(const json_t *values)
{
    return settings_without(values, SETTING_ONCE | SETTING_SECRET | SETTING_LOCAL);
}

json_t *settings_unsetting(const json_t *values)
{
    json_t *nulls = json_object();
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++)
        if (json_object_get(values, row->name) && strcmp(row->name, "blocked") != 0)
            json_put(nulls, row->name, json_null());
    return nulls;
}

static bool member_differs(const json_t *a, const json_t *b, const char *name)
{
    const json_t *was = json_object_get(a, name), *is = json_object_get(b, name);
    return was != is && !json_equal(was, is);
}

static bool sections_differ(const json_t *a, const json_t *b, const char *member)
{
    const char *name;
    json_t *section;
    json_object_foreach (json_object_get(a, "hosts"), name, section)
        if (member_differs(section, json_object_get(json_object_get(b, "hosts"), name), member))
            return true;
    return false;
}

bool settings_differ_in(const json_t *a, const json_t *b, const char *name)
{
    return member_differs(a, b, name) || sections_differ(a, b, name) || sections_differ(b, a, name);
}

bool settings_differ(const json_t *a, const json_t *b, unsigned tag)
{
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++)
        if ((row->tags & tag) && member_differs(a, b, row->name))
            return true;
    return (tag & SETTING_JUDGES) && (sections_differ(a, b, "blocked") || sections_differ(b, a, "blocked"));
}

bool settings_differ_for_workers(const json_t *a, const json_t *b)
{
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++)
        if (!(row->tags & SETTING_LIVE) && member_differs(a, b, row->name))
            return true;
    return false;
}

static void part_headers_of(json_t *values)
{
    const char *header;
    const json_t *all = json_object_get(values, "header");
    if (!all)
        return;
    json_t *plain = json_array(), *secret = json_array();
    EACH_TEXT (all, header) {
        span name = span_first(span_of(header), span_index(span_of(header), ':'));
        bool is_plain = span_among(name, "accept accept-language accept-charset cache-control pragma dnt "
                                         "sec-gpc save-data from upgrade-insecure-requests");
        json_array_append_new(is_plain ? plain : secret, json_string(header));
    }
    if (json_array_size(plain) || !json_array_size(all))
        json_object_set(values, PLAIN_HEADER, json_array_size(plain) ? plain : json_null());
    if (json_array_size(secret))
        json_object_set(values, "header", secret);
    else
        json_object_del(values, "header");
    json_decref(plain);
    json_decref(secret);
}

void settings_part_headers(json_t *given)
{
    const char *name;
    json_t *section;
    part_headers_of(given);
    json_object_foreach (json_object_get(given, "hosts"), name, section)
        part_headers_of(section);
}

static bool has_secret(const json_t *section)
{
    for (const option *row = HOST_SETTINGS_TABLE.rows;
         row < HOST_SETTINGS_TABLE.rows + HOST_SETTINGS_TABLE.count; row++)
        if ((row->tags & SETTING_SECRET) && json_object_get(section, row->name))
            return true;
    return false;
}

static void give_login(json_t *given, const char *site)
{
    json_t *section = settings_section(given, site);
    json_put_text(section, HAD, FROM_OPTIONS);
    for (const option *row = HOST_SETTINGS_TABLE.rows;
         row < HOST_SETTINGS_TABLE.rows + HOST_SETTINGS_TABLE.count; row++)
        if ((row->tags & SETTING_SECRET) && json_object_get(given, row->name) &&
            !json_object_get(section, row->name))
            json_object_set(section, row->name, json_object_get(given, row->name));
}

static bool move_login(json_t *given, const json_t *stored, const json_t *sites, error *err)
{
    const char *name;
    json_t *value;
    size_t count = json_object_size(sites);
    json_object_foreach ((json_t *)sites, name, value)
        give_login(given, name);
    json_object_foreach (json_object_size(sites) ? NULL : json_object_get(stored, "hosts"), name, value) {
        if (strcmp(json_get_text(value, HAD), FROM_OPTIONS) == 0) {
            give_login(given, name);
            count++;
        }
    }
    for (const option *row = HOST_SETTINGS_TABLE.rows;
         row < HOST_SETTINGS_TABLE.rows + HOST_SETTINGS_TABLE.count; row++)
        if (row->tags & SETTING_SECRET)
            json_object_del(given, row->name);
    return count ||
           FAIL(err, "--header, --user and --bearer go to the hosts of the seeds, so give the seeds too");
}

/* A login that has been placed stands in the sections of its hosts. */
static bool is_given(const json_t *given, const char *secret)
{
    const char *name;
    json_t *section;
    json_object_foreach (json_object_get(given, "hosts"), name, section)
        if (json_object_get(section, secret))
            return true;
    return json_object_get(given, secret);
}

bool settings_place_credentials(json_t *given, const json_t *stored, const json_t *sites, error *err)
{
    bool may_lack = span_among(json_span(json_object_get(given, "without-credentials")), "yes true on 1");
    const char *name, *advice = "Give them again, or go on with --without-credentials";
    json_t *value;
    json_object_foreach (json_object_get(stored, HAD), name, value)
        if (!is_given(given, name) && !may_lack)
            return FAIL(err, "this crawl had credentials from --%s, which are never stored. %s", name,
                        advice);
    if (has_secret(given) && !move_login(given, stored, sites, err))
        return false;
    json_put(given, HAD, json_null());
    json_object_foreach (json_object_get(stored, "hosts"), name, value) {
        if (!json_object_get(value, HAD) ||
            has_secret(json_object_get(json_object_get(given, "hosts"), name)))
            continue;
        if (!may_lack)
            return FAIL(err, "this crawl had credentials for %s, which are never stored. %s", name, advice);
        json_put(settings_section(given, name), HAD, json_null());
    }
    return true;
}

bool settings_check_credentials(const json_t *values, error *err)
{
    json_t *copy = json_deep_copy(values);
    bool ok = settings_place_credentials(copy, values, NULL, err);
    json_decref(copy);
    return ok;
}
