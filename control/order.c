#include "control/order.h"

#include "base/digest.h"

#define ORDER_AS_ROW(id, name, traits, outcome) {name, traits, outcome},
const order_row ORDER_TABLE[] = {ORDERS(ORDER_AS_ROW)};

#define COUNT_AS_NAME(id, name) name,
static const char *const count_names[] = {ORDER_COUNTS(COUNT_AS_NAME)};

typedef enum { FIELD_TEXTS, FIELD_OBJECT, FIELD_TEXT, FIELD_NUMBER } field_type;

#define AT(member) offsetof(order, member)
static const struct field {
    const char *name;
    unsigned taken_with;
    field_type type;
    size_t offset;
} fields[] = {
    {"urls", TAKES_URLS, FIELD_TEXTS, AT(urls)},
    {"hosts", TAKES_HOSTS, FIELD_TEXTS, AT(hosts)},
    {"patterns", TAKES_PATTERNS, FIELD_TEXTS, AT(patterns)},
    {"values", TAKES_VALUES, FIELD_OBJECT, AT(values)},
    {"host", TAKES_VALUES, FIELD_TEXT, AT(host)},
    {"settings", TAKES_SETTINGS, FIELD_OBJECT, AT(settings)},
    {"filters", TAKES_FILTERS, FIELD_OBJECT, AT(filters)},
    {"reasons", TAKES_FILTERS, FIELD_TEXTS, AT(reasons)},
    {"node", TAKES_NODE, FIELD_TEXT, AT(node)},
    {"before", TAKES_NODE, FIELD_NUMBER, AT(before)},
    {"after", TAKES_FILTERS | TAKES_NODE, FIELD_NUMBER, AT(progress.after)},
    {"last", TAKES_FILTERS | TAKES_NODE, FIELD_NUMBER, AT(progress.last)},
    {"count", TAKES_FILTERS | TAKES_NODE, FIELD_NUMBER, AT(progress.count)},
};

order_kind order_by_name(const char *name)
{
    order_kind kind = 0;
    while (kind < ORDER_KINDS && strcmp(name, ORDER_TABLE[kind].name) != 0)
        kind++;
    return kind;
}

static bool is_list_of_texts(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static bool read_field(const struct field *f, const json_t *value, order *out, error *err)
{
    static const char *const types[] = {"a list of texts", "an object", "a text", "a whole number"};
    const bool fits[] = {is_list_of_texts(value), json_is_object(value), json_is_string(value),
                         json_is_integer(value) && json_integer_value(value) >= 0};
    void *to = (char *)out + f->offset;
    if (!fits[f->type])
        return FAIL(err, "\"%s\" must be %s", f->name, types[f->type]);
    if (f->type == FIELD_NUMBER)
        *(int64_t *)to = json_integer_value(value);
    else if (f->type == FIELD_TEXT)
        *(const char **)to = json_string_value(value);
    else
        *(const json_t **)to = value;
    return true;
}

bool order_from_json(const json_t *json, order *out, error *err)
{
    *out = (order){order_by_name(json_get_text(json, "do"))};
    if (out->kind == ORDER_KINDS)
        return FAIL(err, "'%.100s' is no order that this tiptoe knows", json_get_text(json, "do"));
    unsigned traits = ORDER_TABLE[out->kind].traits;
    for (const struct field *f = fields; f < fields + COUNT_OF(fields); f++) {
        const json_t *value = json_object_get(json, f->name);
        /* If "host" for "hosts" were passed over, the order would hold for all. */
        if (!(traits & f->taken_with) && (json_array_size(value) || json_is_string(value)))
            return FAIL(err, "\"%s\" does not take \"%s\"", ORDER_TABLE[out->kind].name, f->name);
        if (value && (traits & f->taken_with) && !read_field(f, value, out, err))
            return false;
    }
    return true;
}

json_t *order_to_json(const order *o)
{
    json_t *json = json_pack("{ss}", "do", ORDER_TABLE[o->kind].name);
    for (const struct field *f = fields; f < fields + COUNT_OF(fields); f++) {
        const void *from = (const char *)o + f->offset;
        if (f->type == FIELD_NUMBER && *(const int64_t *)from)
            json_put_int(json, f->name, *(const int64_t *)from);
        else if (f->type == FIELD_TEXT && *(const char *const *)from)
            json_put_text(json, f->name, *(const char *const *)from);
        else if (f->type <= FIELD_OBJECT && *(const json_t *const *)from)
            json_put(json, f->name, json_deep_copy(*(const json_t *const *)from));
    }
    return json;
}

/* Ids sort by time, so orders that have to be sent again keep their sequence. */
json_t *order_to_broadcast(const order *o)
{
    json_t *json = order_to_json(o);
    json_put_int(json, "id", clock_wall() * 1024 + (int64_t)(random_number() % 1024));
    return json;
}

void result_add(order_result *r, result_kind kind, int64_t count)
{
    r->has[kind] = true;
    r->counts[kind] += count;
}

json_t *result_to_json(const order_result *r)
{
    json_t *json = json_object();
    for (result_kind kind = 0; kind < RESULT_KINDS; kind++)
        if (r->has[kind])
            json_put_int(json, count_names[kind], r->counts[kind]);
    if (r->next.after)
        json_put(json, "next",
                 json_pack("{sIsIsI}", "after", (json_int_t)r->next.after, "last", (json_int_t)r->next.last,
                           "count", (json_int_t)r->next.count));
    return json;
}

void result_add_json(order_result *r, const json_t *json)
{
    const json_t *next = json_object_get(json, "next");
    for (result_kind kind = 0; kind < RESULT_KINDS; kind++)
        if (json_object_get(json, count_names[kind]))
            result_add(r, kind, json_get_int(json, count_names[kind]));
    r->next = (order_progress){json_get_int(next, "after"), json_get_int(next, "last"),
                               json_get_int(next, "count")};
}
