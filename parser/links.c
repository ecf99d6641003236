#include "parser/links.h"

#include "base/headers.h"
#include "parser/directives.h"

#include <stdio.h>

/* Cloudflare puts this in the place of a mailto: link, and a script of the page puts that back. */
#define HIDDEN_MAIL_PATH "/cdn-cgi/l/email-protection"

static void add_route(link_sink *sink, span reference)
{
    span fragment = span_after(reference, span_index(reference, '#'));
    url_add_route(sink->route_anchor ? span_first(fragment, span_search(fragment, sink->route_anchor))
                                     : fragment,
                  &sink->scratch);
}

void links_add(link_sink *sink, span reference, const charset *encoding, unsigned flags)
{
    if (sink->count >= MOST_LINKS || sink->bytes >= MOST_LINK_BYTES) {
        if (!sink->problem[0])
            snprintf(sink->problem, sizeof sink->problem, "only its first %zu links were read", sink->count);
        return;
    }
    sink->scratch.len = 0;
    url_result result = url_parse(reference, &sink->base, encoding, &sink->scratch);
    if (result != URL_OK && sink->on_odd)
        sink->on_odd(sink->context, reference, result);
    if (result != URL_OK || span_ends(buf_span(&sink->scratch), HIDDEN_MAIL_PATH))
        return;
    if (sink->keeps_routes && !(flags & LINK_ASSET))
        add_route(sink, reference);
    sink->count++;
    sink->bytes += sink->scratch.len;
    /* nofollow is about where a page leads, not about what it is made of. */
    sink->found(sink->context,
                &(found_link){buf_span(&sink->scratch), flags & LINK_ASSET ? flags : flags | sink->flags,
                              sink->modified,
                              sink->wants_anchors
                                  ? span_trim(span_after(reference, span_index(reference, '#') + 1))
                                  : SPAN("")});
}

void link_encode(void *out, const found_link *link)
{
    wire_put(out, link->flags);
    wire_put(out, (uint64_t)link->modified);
    wire_put_span(out, link->url);
}

found_link link_decode(wire *in)
{
    found_link link = {0};
    link.flags = (unsigned)wire_get(in);
    link.modified = wire_get_int(in);
    link.url = wire_get_span(in);
    return link;
}

span refresh_target(span value)
{
    value = span_trim(value);
    size_t digits = 0;
    while (digits < value.len && (is_digit(value.ptr[digits]) || value.ptr[digits] == '.'))
        digits++;
    value = span_after(value, digits);
    if (!digits || !value.len || (value.ptr[0] != ';' && value.ptr[0] != ',' && !is_space(value.ptr[0])))
        return SPAN("");
    value = span_trim(value);
    if (value.ptr[0] == ';' || value.ptr[0] == ',')
        value = span_trim(span_after(value, 1));
    span after_word = span_trim(span_after(value, 3));
    if (span_begins(value, "url") && span_begins(after_word, "="))
        value = span_trim(span_after(after_word, 1));
    if (!span_begins(value, "'") && !span_begins(value, "\""))
        return value;
    span quoted = span_after(value, 1);
    return span_cut(&quoted, value.ptr[0]);
}

bool relation_has(span rel, const char *words)
{
    for (span word; (word = span_word(&rel)).len;)
        if (span_among(word, words))
            return true;
    return false;
}

bool relation_is_page(span rel, span type)
{
    type = media_type_of(type);
    return relation_has(rel, "next prev previous alternate canonical") &&
           !relation_has(rel, "stylesheet icon") &&
           (!type.len ||
            span_among(type, "text/html application/xhtml+xml application/rss+xml application/atom+xml"));
}

/* Link: <url>; rel="next"; title="a, b", <url>; ... */
static void read_link_header(span value, link_sink *sink)
{
    while (span_has(value, '<')) {
        span_cut(&value, '<');
        span target = span_cut(&value, '>');
        size_t len = 0;
        for (bool quoted = false; len < value.len && (quoted || value.ptr[len] != ','); len++)
            quoted ^= value.ptr[len] == '"';
        span parameters = span_first(value, len), rel = header_parameter(parameters, "rel");
        value = span_after(value, len);
        if (relation_is_page(rel, header_parameter(parameters, "type")))
            links_add(sink, target, NULL, relation_has(rel, "nofollow") ? LINK_NOFOLLOW : 0);
    }
}

static void links_from_headers(const document *doc, link_sink *sink)
{
    for (span rest = doc->headers, value; headers_find(&rest, "link", &value);)
        read_link_header(value, sink);
    span target = refresh_target(headers_get(doc->headers, "refresh"));
    if (target.len)
        links_add(sink, target, NULL, 0);
}

void links_begin(const document *doc, link_sink *sink)
{
    buf directives = {0};
    directives_from_headers(doc->headers, doc->robots_token, &directives);
    sink->flags = directives_have(buf_span(&directives), "nofollow") ? LINK_NOFOLLOW : 0;
    buf_free(&directives);
    sink->base = doc->url;
    sink->count = sink->bytes = 0;
    sink->has_code = sink->has_script = false;
    sink->keeps_routes = doc->is_rendered;
    /* docsify writes a link to a heading as #/guide?id=install. */
    sink->route_anchor =
        doc->is_rendered && span_search(doc->body, "docsify") < doc->body.len ? "?id=" : NULL;
    sink->problem[0] = '\0';
}

void links_end(const document *doc, link_sink *sink)
{
    sink->base = doc->url;
    links_from_headers(doc, sink);
    buf_free(&sink->scratch);
}
