#include "parser/raw_text.h"

static const char *after(span s, const char *closer)
{
    const char *at = s.len ? memmem(s.ptr, s.len, closer, strlen(closer)) : NULL;
    return at ? at + strlen(closer) : span_end(s);
}

/* `body` follows "<!--". The dashes of the opener count towards "-->", but not towards "--!>". */
static const char *skip_comment(span body)
{
    for (size_t at = 0; (at += span_index(span_after(body, at), '>')) < body.len; at++) {
        const char *closer = body.ptr + at;
        if ((closer[-1] == '-' && closer[-2] == '-') || (at >= 3 && memcmp(closer - 3, "--!", 3) == 0))
            return closer + 1;
    }
    return span_end(body);
}

const char *skip_non_tag(span rest, bool allows_cdata)
{
    if (span_starts(rest, SPAN("!--")))
        return skip_comment(span_after(rest, 3));
    if (allows_cdata && span_starts(rest, SPAN("![CDATA[")))
        return after(rest, "]]>");
    if (rest.len && (rest.ptr[0] == '!' || rest.ptr[0] == '?' || rest.ptr[0] == '/'))
        return after(rest, ">");
    return rest.ptr;
}

static bool begins_with_name(span s, const char *name)
{
    size_t len = strlen(name);
    return s.len > len && span_is(span_first(s, len), name) &&
           (s.ptr[len] == '>' || s.ptr[len] == '/' || is_space(s.ptr[len]));
}

static bool is_end_tag(span after_bracket, const char *name)
{
    return span_starts(after_bracket, SPAN("/")) && begins_with_name(span_after(after_bracket, 1), name);
}

span raw_text(span rest, const char *name)
{
    size_t at = 0;
    while ((at += span_index(span_after(rest, at), '<')) < rest.len &&
           !is_end_tag(span_after(rest, at + 1), name))
        at++;
    return span_first(rest, at);
}

span script_text(span rest)
{
    size_t at = 0, escape_end = 0; /* Where the "-->" of the latest "<!--" ends. */
    bool nested = false;           /* Within that, a "<script" is open. */
    for (; (at += span_index(span_after(rest, at), '<')) < rest.len; at++) {
        span next = span_after(rest, at + 1);
        bool escaped = at < escape_end;
        nested &= escaped;
        if (is_end_tag(next, "script")) {
            if (!nested)
                break;
            nested = false;
        } else if (escaped) {
            nested |= begins_with_name(next, "script");
        } else if (span_starts(next, SPAN("!--"))) {
            escape_end = (size_t)(after(next, "-->") - rest.ptr);
        }
    }
    return span_first(rest, at);
}

span skip_block_comment(span code)
{
    const char *end = memmem(code.ptr + 2, code.len - 2, "*/", 2);
    return span_between(end ? end + 2 : span_end(code), span_end(code));
}
