#include "base/headers.h"

bool headers_next(span *rest, span *name, span *value)
{
    while (rest->len) {
        span line = span_cut(rest, '\n');
        size_t colon = span_index(line, ':');
        if (colon == line.len || span_starts(line, SPAN("HTTP/")))
            continue;
        *name = span_trim(span_first(line, colon));
        *value = span_trim(span_after(line, colon + 1));
        return true;
    }
    return false;
}

bool headers_find(span *rest, const char *name, span *value)
{
    size_t len = strlen(name);
    while (rest->len) {
        span line = span_cut(rest, '\n');
        if (!span_is(span_first(line, len), name))
            continue;
        line = span_trim(span_after(line, len));
        if (span_starts(line, SPAN(":"))) {
            *value = span_trim(span_after(line, 1));
            return true;
        }
    }
    return false;
}

span headers_get(span headers, const char *name)
{
    span value;
    return headers_find(&headers, name, &value) ? value : SPAN("");
}

void headers_join(span headers, const char *name, buf *out)
{
    size_t start = out->len;
    for (span value; headers_find(&headers, name, &value);) {
        if (out->len > start)
            buf_add_text(out, ", ");
        buf_add(out, value);
    }
}

span media_type_of(span content_type)
{
    span type = span_cut(&content_type, ';');
    type = span_word(&type);
    return span_has(type, '/') && !span_has(type, '*') ? type : SPAN("");
}

bool media_type_is_among(span media_type, const char *list)
{
    span subtype = media_type, type = span_cut(&subtype, '/');
    for (span rest = span_of(list), wanted; (wanted = span_word(&rest)).len;) {
        char word[128];
        span_store(span_ends(wanted, "/*") ? span_first(wanted, wanted.len - 2) : wanted, word, sizeof word);
        if (span_is(type, word) || span_is(media_type, word) || span_is(subtype, word) ||
            span_is(span_after_last(subtype, '+'), word) || span_among(span_of(word), "all *"))
            return true;
    }
    return false;
}

span header_parameter(span value, const char *name)
{
    span_cut(&value, ';');
    while (value.len) {
        span parameter = span_cut(&value, ';');
        if (!span_is(span_trim(span_cut(&parameter, '=')), name))
            continue;
        parameter = span_trim(parameter);
        if (!parameter.len || (parameter.ptr[0] != '"' && parameter.ptr[0] != '\''))
            return parameter;
        span quoted = span_after(parameter, 1);
        return span_cut(&quoted, parameter.ptr[0]);
    }
    return SPAN("");
}
