/* What a JavaScript module names: its imports, and URLs that it makes from its own. Only literals can be
 * known without running it. */
#include "parser/formats.h"

#include "base/json.h"
#include "parser/raw_text.h"

#define LOOK_BACK 3
#define MOST_NESTED_TEMPLATES 16

typedef struct {
    span rest;
    span before[LOOK_BACK]; /* The last tokens, newest first. */
    unsigned depth, templates;
    unsigned template_depths[MOST_NESTED_TEMPLATES]; /* Of the braces at which each goes on. */
} lexer;

static bool is_name_char(char c)
{
    return is_alnum(c) || c == '_' || c == '$' || (c & 0x80);
}

/* A slash after a value divides. */
static bool expects_value(const lexer *l)
{
    span last = l->before[0];
    if (last.len && is_name_char(last.ptr[0]))
        return span_among(last, "return typeof case in of do else void delete throw yield await");
    return !last.len || (last.len == 1 && !strchr(")]}", last.ptr[0]));
}

/* Of a string or a regular expression. Neither goes past the end of its line. */
static size_t literal_length(span text)
{
    bool in_class = false;
    size_t at = 1;
    for (; at < text.len && text.ptr[at] != '\n' && (in_class || text.ptr[at] != text.ptr[0]); at++) {
        in_class = text.ptr[0] == '/' && (text.ptr[at] == '[' || (in_class && text.ptr[at] != ']'));
        at += text.ptr[at] == '\\';
    }
    return at + 1;
}

static size_t template_length(lexer *l)
{
    span text = l->rest;
    for (size_t at = 1; at < text.len; at += text.ptr[at] == '\\' ? 2 : 1) {
        if (text.ptr[at] == '`')
            return at + 1;
        if (span_starts(span_after(text, at), SPAN("${")) && l->templates < MOST_NESTED_TEMPLATES) {
            l->template_depths[l->templates++] = l->depth;
            return at + 2;
        }
    }
    return text.len;
}

static void skip_comments(lexer *l)
{
    for (l->rest = span_trim_start(l->rest); l->rest.len > 1 && l->rest.ptr[0] == '/';
         l->rest = span_trim_start(l->rest)) {
        if (l->rest.ptr[1] == '/')
            span_cut(&l->rest, '\n');
        else if (l->rest.ptr[1] == '*')
            l->rest = skip_block_comment(l->rest);
        else
            return;
    }
}

static span next_token(lexer *l)
{
    skip_comments(l);
    char c = l->rest.len ? l->rest.ptr[0] : ' ';
    size_t len = 1;
    bool resumes_template = c == '}' && l->templates && l->template_depths[l->templates - 1] == l->depth;
    l->templates -= resumes_template;
    if (c == '`' || resumes_template)
        len = template_length(l);
    else if (c == '"' || c == '\'' || (c == '/' && expects_value(l)))
        len = literal_length(l->rest);
    else if (c == '{' || c == '}')
        l->depth += c == '{' ? 1 : -1U;
    while (is_name_char(c) && len < l->rest.len && is_name_char(l->rest.ptr[len]))
        len++;
    span token = span_first(l->rest, len);
    l->rest = span_after(l->rest, len);
    return token;
}

static bool is_token(span token, const char *text)
{
    return span_equal(token, span_of(text));
}

static bool is_followed_by(lexer ahead, const char *tokens)
{
    for (span wanted = span_of(tokens); wanted.len;)
        if (!span_equal(next_token(&ahead), span_cut(&wanted, ' ')))
            return false;
    return true;
}

/* A bare name, such as "react", is no URL. */
static void add_specifier(span text, link_sink *sink)
{
    if (span_begins(text, "/") || span_begins(text, "./") || span_begins(text, "../") ||
        span_begins(text, "http:") || span_begins(text, "https:"))
        links_add(sink, text, NULL, LINK_ASSET);
}

static void read_string(const lexer *l, span text, link_sink *sink)
{
    const span *before = l->before;
    bool is_argument = is_token(before[0], "(");
    if (is_token(before[0], "from") || is_token(before[0], "import") ||
        (is_argument && is_token(before[1], "import") && !is_token(before[2], ".") &&
         (is_followed_by(*l, ")") || is_followed_by(*l, ","))))
        add_specifier(text, sink);
    else if (is_argument && is_token(before[1], "URL") && !span_ends(text, "/") && !span_ends(text, ".") &&
             is_followed_by(*l, ", import . meta . url"))
        links_add(sink, text, NULL, LINK_ASSET);
}

void script_scan(span script, link_sink *sink)
{
    lexer l = {script};
    if (!script.len ||
        (!memmem(script.ptr, script.len, "import", 6) && !memmem(script.ptr, script.len, "export", 6)))
        return;
    for (span token; (token = next_token(&l)).len; l.before[0] = token) {
        char quote = token.ptr[0];
        if (token.len > 2 && (quote == '"' || quote == '\'' || quote == '`') &&
            token.ptr[token.len - 1] == quote)
            read_string(&l, (span){token.ptr + 1, token.len - 2}, sink);
        memmove(l.before + 1, l.before, (LOOK_BACK - 1) * sizeof(span));
    }
}

static void add_mapped(json_t *specifiers, link_sink *sink)
{
    const char *name;
    json_t *target;
    json_object_foreach (specifiers, name, target)
        if (!span_ends(json_span(target), "/"))
            add_specifier(json_span(target), sink);
}

void import_map_scan(span text, link_sink *sink)
{
    const char *name;
    json_t *whole = json_read(text), *scope;
    add_mapped(json_object_get(whole, "imports"), sink);
    json_object_foreach (json_object_get(whole, "scopes"), name, scope)
        add_mapped(scope, sink);
    json_decref(whole);
}

void script_find_links(const document *doc, link_sink *sink)
{
    if (sink->wants_assets)
        script_scan(doc->body, sink);
}
