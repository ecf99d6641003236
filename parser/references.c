#include "parser/references.h"

#include "base/charset.h"

#define REPLACEMENT 0xfffd
#define LONGEST_NAME 32
#define LONGEST_BARE_NAME 6 /* Of those that need no semicolon. */

typedef struct {
    char name[LONGEST_NAME + 1];
    char text[7];
} entity;

static const entity entities[] = {
#include "entities.inc"
};

static int compare_names(const void *name, const void *row)
{
    return strcmp(name, ((const entity *)row)->name);
}

static const entity *find_entity(span name)
{
    char text[LONGEST_NAME + 2];
    span_store(name, text, sizeof text);
    return bsearch(text, entities, COUNT_OF(entities), sizeof *entities, compare_names);
}

/* Each of these reads from just after the "&", and gives the bytes that it used, or 0. */
static size_t decode_named(span s, bool in_attribute, buf *out)
{
    size_t run = 0;
    while (run < s.len && run < LONGEST_NAME && is_alnum(s.ptr[run]))
        run++;
    const entity *found = run < s.len && s.ptr[run] == ';' ? find_entity(span_first(s, run + 1)) : NULL;
    for (size_t len = MIN(run, LONGEST_BARE_NAME); !found && len >= 2; len--) {
        if (in_attribute && len < s.len && (is_alnum(s.ptr[len]) || s.ptr[len] == '='))
            return 0;
        found = find_entity(span_first(s, len));
    }
    if (!found)
        return 0;
    buf_add_text(out, found->text);
    return strlen(found->name);
}

static size_t decode_numeric(span s, buf *out)
{
    bool is_hex = span_begins(s, "#x");
    size_t first = is_hex ? 2 : 1, at = first;
    uint32_t code = 0;
    for (; at < s.len && (is_hex ? hex_value(s.ptr[at]) >= 0 : is_digit(s.ptr[at])); at++)
        code = MIN(code * (is_hex ? 16 : 10) + (uint32_t)hex_value(s.ptr[at]), 0x110000);
    if (at == first)
        return 0;
    char byte = (char)code;
    if (code >= 0x80 && code <= 0x9f) /* Authors meant windows-1252. */
        charset_decode(CHARSET_LATIN, (span){&byte, 1}, out);
    else
        buf_add_code_point(out, !code || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? REPLACEMENT
                                                                                               : code);
    return at + (at < s.len && s.ptr[at] == ';');
}

void references_decode(span raw, bool in_attribute, buf *out)
{
    while (raw.len) {
        size_t plain = 0;
        while (plain < raw.len && raw.ptr[plain] != '&' && raw.ptr[plain] != '\r' && raw.ptr[plain])
            plain++;
        buf_add(out, span_first(raw, plain));
        if (plain == raw.len)
            return;
        char c = raw.ptr[plain];
        raw = span_after(raw, plain + 1);
        size_t used = 0;
        if (c == '&')
            used = span_begins(raw, "#") ? decode_numeric(raw, out) : decode_named(raw, in_attribute, out);
        if (!used && !(c == '\r' && span_begins(raw, "\n")))
            buf_add_code_point(out, c == '&' ? '&' : c == '\r' ? '\n' : REPLACEMENT);
        raw = span_after(raw, used);
    }
}
