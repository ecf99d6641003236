/* tests/conformance/suite.h: keeps the score of one public suite. docs/conformance.md has the results. */
#pragma once

#include "base/file.h"
#include "tests/support/support.h"

typedef struct {
    const char *name;
    int passed, failed;
} score;

static inline void read_data(const char *folder, span name, buf *out)
{
    buf path = {0};
    buf_printf(&path, "%s/%s/%.*s", data_folder, folder, SPAN_ARG(name));
    out->len = 0;
    require(file_read_path(buf_text(&path), SIZE_MAX, out), "cannot read %s", path.ptr);
    buf_free(&path);
}

static inline void count_case(score *s, bool passed, span input)
{
    ++*(passed ? &s->passed : &s->failed);
    buf shown = {0};
    json_t *text = json_text(span_first(input, 150));
    json_write_ascii(text, &shown);
    if (!passed)
        printf("  %s differs on %s\n", s->name, buf_text(&shown));
    json_decref(text);
    buf_free(&shown);
}

/* Any failure beyond the exceptions that the docs give is a fault. */
static inline void assert_score(const score *s, int least_cases, int exceptions)
{
    printf("%s: %d of %d\n", s->name, s->passed, s->passed + s->failed);
    fflush(stdout);
    ck_assert(s->passed + s->failed >= least_cases && s->failed <= exceptions);
}

static inline span text_in(const json_t *object, const char *name)
{
    return json_span(json_object_get(object, name));
}

/* JSON cannot carry half of a surrogate pair to UTF-8, so each becomes U+FFFD, as it would in a page. */
static inline json_t *read_json_data(const char *folder, span name)
{
    buf text = {0};
    read_data(folder, name, &text);
    buf_text(&text);
    for (char *at = text.ptr; (at = strchr(at, '\\')); at += 2) {
        long unit = at[1] == 'u' ? strtol((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16) : 0;
        if (unit >= 0xd800 && unit < 0xdc00 && strncasecmp(at + 6, "\\ud", 3) == 0 && hex_value(at[9]) >= 0xc)
            at += 6;
        else if (unit >= 0xd800 && unit < 0xe000)
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    }
    json_t *value = json_read(buf_span(&text));
    require(value, "%.*s is not JSON", SPAN_ARG(name));
    buf_free(&text);
    return value;
}
