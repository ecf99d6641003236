#include "settings/file.h"

#include "base/charset.h"
#include "base/file.h"
#include "base/log.h"
#include "settings/values.h"
#include "url/host.h"
#include "url/host_pattern.h"

#include <errno.h>
#include <ini.h>

#define MOST_FILE_BYTES (16 * MIB)
#define MOST_LINE_BYTES 16000

typedef struct {
    const char *path;
    json_t *given, *own;
    option_table own_table;
    const section_kind *kinds;
    span rest;
    unsigned line, bad_line;
    error *err;
    buf section; /* inih cuts a long one short, so it is taken as it passes. */
} reader;

/* Feeds inih one line, without the indent that it would take for a continuation. */
static char *next_line(char *line, int size, void *context)
{
    reader *r = context;
    if (!r->rest.len || r->bad_line)
        return NULL;
    span text = span_trim(span_line(&r->rest));
    r->line++;
    if (text.len + 3 > (size_t)size || span_has(text, '\0')) {
        r->bad_line = r->line;
        error_set(r->err, "this line is too long, or is not text");
    }
    if (span_begins(text, "["))
        buf_set(&r->section, span_trim(span_first(span_after(text, 1), span_index(text, ']') - 1)));
    span_store(text, line, (size_t)size);
    return line;
}

static bool fail_unknown(reader *r, span key, const option_table *tables, size_t count)
{
    const char *nearest = NULL;
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < tables[t].count; i++)
            option_offer_nearest(key, tables[t].rows[i].name, &nearest);
    return FAIL(r->err, "there is no setting '%.*s'%s%s%s", SPAN_ARG(key),
                r->section.len ? " in this section" : "", nearest ? ". The nearest is " : "",
                nearest ? nearest : "");
}

/* Where the present section's values go, and the table of its keys. */
static json_t *find_section(reader *r, option_table *table)
{
    span name = buf_span(&r->section), kind = span_word(&name);
    name = span_trim(name);
    if (span_begins(name, "\"") && span_ends(span_after(name, 1), "\""))
        name = (span){name.ptr + 1, name.len - 2};
    *table = SETTINGS_TABLE;
    if (!name.len && (!kind.len || span_among(kind, "crawl tiptoe")))
        return r->given;
    buf text = {0};
    json_t *values = NULL;
    bool is_bare_host = !name.len && span_has(kind, '.');
    if ((is_bare_host || span_is(kind, "host")) && host_pattern_parse(is_bare_host ? kind : name, &text)) {
        *table = HOST_SETTINGS_TABLE;
        values = settings_section(r->given, buf_text(&text));
    }
    for (const section_kind *other = r->kinds; !values && name.len && other->kind; other++) {
        if (span_is(kind, other->kind)) {
            *table = other->table;
            buf_set(&text, name);
            values = json_child(json_child(r->own, other->kind), buf_text(&text));
        }
    }
    buf_free(&text);
    if (!values)
        error_set(r->err,
                  "[%.*s] is no section. There are [crawl], [host NAME], [channel NAME] and [alert NAME]",
                  SPAN_ARG(buf_span(&r->section)));
    return values;
}

/* A value is checked at once, while its line is known. */
static bool give(reader *r, const option *row, json_t *values, span text)
{
    json_t *alone = json_object();
    option bare = *row;
    bare.offset = 0;
    int64_t field;
    option_give(row, alone, text);
    bool ok = options_read((option_table){&bare, 1}, alone, &field, r->err);
    json_decref(alone);
    if (ok && row->type != OPTION_LIST && json_object_get(values, row->name) &&
        !span_equal(json_span(json_object_get(values, row->name)), text))
        return FAIL(r->err, "%s is set twice, to different values", row->name);
    option_give(row, values, text);
    return ok;
}

static bool read_pair(reader *r, const char *name, span value)
{
    option_table tables[2] = {[1] = r->own_table};
    json_t *values = find_section(r, &tables[0]);
    if (!values)
        return false;
    char key[64];
    span_store(span_after(span_of(name), strncmp(name, "--", 2) == 0 ? 2 : 0), key, sizeof key);
    for (char *c = key; *c; c++)
        *c = (char)(*c == '_' ? '-' : to_lower(*c));
    if (value.len >= 2 && (value.ptr[0] == '"' || value.ptr[0] == '\'') &&
        span_index(span_after(value, 1), value.ptr[0]) == value.len - 2)
        value = (span){value.ptr + 1, value.len - 2};
    const option *row = option_find(tables[0], span_of(key));
    if (!row && values == r->given && (row = option_find(r->own_table, span_of(key))))
        values = r->own;
    if (!row)
        return fail_unknown(r, span_of(key), tables, values == r->given ? 2 : 1);
    /* A remark may follow a number or a word, which cannot hold a "#" themselves. */
    if (row->type != OPTION_TEXT && row->type != OPTION_LIST)
        value = span_trim(span_first(value, MIN(span_index(value, '#'), span_index(value, ';'))));
    return give(r, row, values, value);
}

static int on_pair(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    reader *r = context;
    if (!r->bad_line && !read_pair(r, name, span_of(value)))
        r->bad_line = r->line;
    return 1;
}

bool settings_file_read(const char *path, json_t *given, option_table own_table, const section_kind *kinds,
                        json_t *own, error *err)
{
    buf bytes = {0}, text = {0};
    bool ok = file_read_path(path, MOST_FILE_BYTES + 1, &bytes) ||
              FAIL(err, "cannot read %s: %s", path, strerror(errno));
    ok = ok && (bytes.len <= MOST_FILE_BYTES ||
                FAIL(err, "%s is larger than 16 MiB, and so is no settings file", path));
    span content = buf_span(&bytes);
    const charset *marked = charset_take_bom(&content);
    charset_decode(marked ? marked : CHARSET_UTF8, content, &text);
    reader r = {path, given, own, own_table, kinds, buf_span(&text), .err = err};
    ini_max_line = MOST_LINE_BYTES;
    ini_allow_inline_comments = false; /* A user agent or a cookie has "; " in it. */
    int syntax_line = ok ? ini_parse_stream(next_line, &r, on_pair, &r) : 0;
    if (syntax_line > 0 && (!r.bad_line || (unsigned)syntax_line < r.bad_line))
        ok = FAIL(err, "%s:%d: expected NAME = VALUE, a [section] or a # comment", path, syntax_line);
    else if (r.bad_line)
        ok = FAIL(err, "%s:%u: %s", path, r.bad_line, err->text);
    buf_free(&r.section);
    buf_free(&bytes);
    buf_free(&text);
    return ok;
}

static void write_table(option_table table, const json_t *values, bool with_defaults, buf *out)
{
    for (const option *row = table.rows; row < table.rows + table.count; row++) {
        const json_t *value = json_object_get(values, row->name);
        const char *text;
        if (json_is_string(value))
            terminal_line(out, "%s = %s", row->name, json_string_value(value));
        EACH_TEXT (value, text)
            terminal_line(out, "%s = %s", strcmp(row->name, PLAIN_HEADER) == 0 ? "header" : row->name, text);
        if (!value && with_defaults && !(row->tags & (SETTING_HIDDEN | SETTING_ONCE | SETTING_SECRET)))
            terminal_line(out, "# %s =%s%s", row->name, row->fallback || row->type == OPTION_FLAG ? " " : "",
                          row->fallback              ? row->fallback
                          : row->type == OPTION_FLAG ? "no"
                                                     : "");
    }
    if (json_object_get(values, "had-credentials"))
        terminal_line(out, "# It also has credentials, which are never stored or shown.");
}

void settings_file_write(const json_t *values, buf *out)
{
    json_t *shown = settings_without(values, SETTING_SECRET), *section;
    const char *name;
    terminal_line(out, "[crawl]");
    write_table(SETTINGS_TABLE, shown, true, out);
    json_object_foreach (json_object_get(shown, "hosts"), name, section) {
        buf_add_char(out, '\n');
        terminal_line(out, "[host %s]", name);
        write_table(HOST_SETTINGS_TABLE, section, false, out);
    }
    json_decref(shown);
}
