#include "parser/directives.h"

#include "base/headers.h"

static void add_directive(buf *out, span directive)
{
    buf_add_lower(out, directive);
    buf_add_char(out, ',');
}

void directives_from_headers(span headers, const char *token, buf *out)
{
    for (span value; headers_find(&headers, "x-robots-tag", &value);) {
        /* "otherbot: noindex, nofollow" addresses that crawler until another is named. */
        for (bool applies = true; value.len;) {
            span item = span_cut(&value, ','), rest = item, name = span_trim(span_cut(&rest, ':'));
            if (span_has(item, ':') && !span_begins(name, "max-") && !span_is(name, "unavailable_after")) {
                /* What is left of a date, as in "25 Jun 2030 15:00:00", names no crawler. */
                if (!span_has(name, ' '))
                    applies = span_among(name, "* robots") || (token && span_is(name, token));
                item = rest;
            }
            if (applies)
                add_directive(out, item);
        }
    }
}

void directives_from_meta(const tag *meta, const char *token, buf *out)
{
    span name = span_trim(tag_attribute(meta, "name"));
    if (span_is(name, "robots") || (token && span_is(name, token)))
        add_directive(out, tag_attribute(meta, "content"));
}

bool directives_have(span directives, const char *name)
{
    bool in_none = span_among(span_of(name), "noindex nofollow");
    /* The "none" of "max-image-preview: none" is a value. */
    for (span word, before = {0}; (word = span_word(&directives)).len; before = word)
        for (span parts = word; parts.len && !span_ends(before, ":");) {
            span directive = span_cut(&parts, ';');
            if (span_is(directive, name) || (in_none && span_is(directive, "none")))
                return true;
        }
    return false;
}
