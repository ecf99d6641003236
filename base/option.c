#include "base/option.h"

typedef struct {
    const char *names;
    int64_t factor;
} unit;

static const unit durations[] = {{"s sec", SECOND}, {"ms", MILLISECOND}, {"m min", MINUTE},
                                 {"h", HOUR},       {"d", DAY},          {0}};
static const unit sizes[] = {
    {"b", 1}, {"k kb kib", KIB}, {"m mb mib", MIB}, {"g gb gib", KIB * MIB}, {"t tb tib", MIB * MIB}, {0}};

const option *option_find(option_table table, span name)
{
    for (size_t i = 0; i < table.count; i++)
        if (span_equal(name, span_of(table.rows[i].name)))
            return &table.rows[i];
    return NULL;
}

static size_t edit_distance(span a, span b)
{
    size_t row[48];
    b = span_first(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= b.len; j++)
        row[j] = j;
    for (size_t i = 0; i < a.len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.len; j++) {
            size_t replaced = diagonal + (to_lower(a.ptr[i]) != b.ptr[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b.len];
}

/* A word that is a part of a name, as "depth" is of "max-depth", is as near as a slip of two keys. */
static size_t distance_to(span word, const char *name)
{
    size_t distance = edit_distance(word, span_of(name));
    return word.len >= 3 && memmem(name, strlen(name), word.ptr, word.len) ? MIN(distance, 2) : distance;
}

void option_offer_nearest(span word, const char *name, const char **best)
{
    size_t distance = distance_to(word, name);
    if (distance <= MAX(2, word.len / 2) && (!*best || distance < distance_to(word, *best)))
        *best = name;
}

void option_give(const option *row, json_t *given, span text)
{
    if (row->type != OPTION_LIST) {
        json_put(given, row->name, json_text(text));
        return;
    }
    if (!json_object_get(given, row->name))
        json_put(given, row->name, json_array());
    if (text.len) /* An empty value clears a stored list. */
        json_array_append_new(json_object_get(given, row->name), json_text(text));
}

json_t *options_pick(option_table table, const json_t *given)
{
    json_t *picked = json_object();
    for (size_t i = 0; i < table.count; i++)
        json_object_set(picked, table.rows[i].name, json_object_get(given, table.rows[i].name));
    return picked;
}

/* A number with a unit. The first unit is meant where there is none. */
static bool parse_amount(span text, const unit *units, int64_t *out)
{
    char copy[48], *end;
    span_store(span_trim(text), copy, sizeof copy);
    if (!is_digit(copy[0]) && copy[0] != '.')
        return false;
    double amount = strtod(copy, &end);
    span name = span_trim(span_of(end));
    for (const unit *u = units; end > copy && u->names; u++) {
        if (!name.len || span_among(name, u->names)) {
            amount = amount * (double)u->factor + 0.5;
            *out = amount < (double)UNLIMITED ? (int64_t)amount : UNLIMITED;
            return true;
        }
    }
    return false;
}

bool parse_duration(span text, usec *out)
{
    return parse_amount(text, durations, out);
}

static bool parse_number(const option *row, span text, int64_t *out)
{
    uint64_t count;
    if (span_is(text, "none")) {
        *out = UNLIMITED;
        return true;
    }
    if (row->type != OPTION_COUNT)
        return parse_amount(text, row->type == OPTION_SIZE ? sizes : durations, out);
    if (!span_to_number(text, &count))
        return false;
    *out = (int64_t)MIN(count, (uint64_t)UNLIMITED);
    return true;
}

static short_text format_bound(const option *row, int64_t bound)
{
    if (row->type != OPTION_COUNT)
        return row->type == OPTION_SIZE ? format_bytes((uint64_t)bound) : format_duration(bound);
    short_text out;
    snprintf(out.text, sizeof out.text, "%lld", (long long)bound);
    return out;
}

static bool read_number(const option *row, span text, int64_t *field, error *err)
{
    static const char *const expected[] = {
        [OPTION_COUNT] = "a whole number",
        [OPTION_DURATION] = "a time such as 1.5, 200ms, 10m, 2h or 7d",
        [OPTION_SIZE] = "a size such as 50000, 500K, 16M or 2G",
    };
    if (!parse_number(row, text, field))
        return FAIL(err, "--%s needs %s, not '%.*s'", row->name, expected[row->type], SPAN_ARG(text));
    if (*field < row->least)
        return FAIL(err, "--%s must be at least %s, not '%.*s'", row->name,
                    format_bound(row, row->least).text, SPAN_ARG(text));
    if (row->most && *field > row->most)
        return FAIL(err, "--%s can be at most %s, not '%.*s'", row->name, format_bound(row, row->most).text,
                    SPAN_ARG(text));
    return true;
}

static bool read_time(const option *row, span text, usec *field, error *err)
{
    usec ago;
    if (parse_rfc3339(text, field))
        return true;
    if (span_is_digits(text) || !parse_duration(text, &ago))
        return FAIL(err, "--%s needs a time such as 2026-03-01, 2026-03-01T12:00:00Z or 2h (ago), not '%.*s'",
                    row->name, SPAN_ARG(text));
    *field = MAX(clock_wall() - ago, 1);
    return true;
}

static bool read_choice(const option *row, span text, int *field, error *err)
{
    span choices = span_of(row->value);
    for (*field = 0; choices.len; ++*field)
        if (span_equal(span_cut(&choices, '|'), text))
            return true;
    return FAIL(err, "--%s is one of %s, not '%.*s'", row->name, row->value, SPAN_ARG(text));
}

static bool read_flag(const option *row, span text, bool *field, error *err)
{
    *field = span_among(text, "yes true on 1");
    return *field || span_among(text, "no false off 0") ||
           FAIL(err, "--%s is yes or no, not '%.*s'", row->name, SPAN_ARG(text));
}

static bool read_option(const option *row, const json_t *value, void *field, error *err)
{
    span text = value ? json_span(value) : span_of(row->fallback);
    switch (row->type) {
    case OPTION_LIST:
        *(const json_t **)field = value;
        return true;
    case OPTION_TEXT:
        *(const char **)field = text.len ? text.ptr : row->fallback;
        return true;
    case OPTION_FLAG:
        return read_flag(row, text, field, err);
    case OPTION_CHOICE:
        return read_choice(row, text, field, err);
    case OPTION_TIME:
        return read_time(row, text, field, err);
    default:
        return read_number(row, text, field, err);
    }
}

bool options_read(option_table table, const json_t *given, void *target, error *err)
{
    for (const option *row = table.rows; row < table.rows + table.count; row++) {
        const json_t *value = json_object_get(given, row->name);
        if ((value || row->fallback) && !read_option(row, value, (char *)target + row->offset, err))
            return false;
    }
    return true;
}
