#include "notify/template.h"

void escape_json(buf *out, span text)
{
    buf quoted = {0};
    json_t *string = json_text(text);
    json_write(string, &quoted);
    buf_add(out, (span){quoted.ptr + 1, quoted.len - 2});
    json_decref(string);
    buf_free(&quoted);
}

void escape_form(buf *out, span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (is_alnum(text.ptr[i]))
            buf_add_char(out, text.ptr[i]);
        else
            buf_add_percent(out, (unsigned char)text.ptr[i]);
    }
}

void escape_markup(buf *out, span text)
{
    for (const char *c = text.ptr; c < span_end(text); c++) {
        const char *entity = *c == '&'   ? "&amp;"
                             : *c == '<' ? "&lt;"
                             : *c == '>' ? "&gt;"
                             : *c == '"' ? "&quot;"
                                         : NULL;
        if (entity)
            buf_add_text(out, entity);
        else if ((unsigned char)*c >= ' ' || *c == '\n')
            buf_add_char(out, *c);
    }
}

/* Takes the text before the next {{name}}, and the name, which is empty at the end. */
static span next_piece(span *rest, span *name)
{
    size_t open = span_search(*rest, "{{");
    while (span_begins(span_after(*rest, open), "{{{")) /* As in {"a":{{{name}}: the last two open it. */
        open++;
    span before = span_first(*rest, open), inside = span_after(*rest, open + 2);
    size_t close = span_search(inside, "}}");
    *name = span_trim(span_first(inside, close));
    *rest = span_after(inside, close + 2);
    return before;
}

bool template_check(const char *text, const char *names, error *err)
{
    span name;
    for (span rest = span_of(text); rest.len;) {
        next_piece(&rest, &name);
        if (name.len && !span_among(name, names))
            return FAIL(err, "there is no {{%.*s}}. There are: %s", SPAN_ARG(span_first(name, 40)), names);
    }
    return true;
}

void template_fill(const char *text, const json_t *values, escaper *escape, buf *out)
{
    span name;
    for (span rest = span_of(text); rest.len;) {
        buf_add(out, next_piece(&rest, &name));
        const json_t *value = name.len ? json_object_getn(values, name.ptr, name.len) : NULL;
        if (json_is_string(value))
            escape(out, json_span(value));
        else if (value && !json_is_null(value))
            json_write(value, out);
    }
}
