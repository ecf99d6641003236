#include "parser/content_types.h"

#include "base/digest.h"
#include "base/headers.h"
#include "parser/directives.h"
#include "parser/formats.h"

/* The first row that matches counts. A name that ends in a slash or begins with a plus is a family. */
static const content_type types[] = {
    {"text/html application/xhtml+xml", TEXT_HTML, html_find_links, html_find_facts, html_add_bare_text},
    {"application/pdf", TEXT_PDF},
    {"text/css", TEXT_PLAIN, css_find_links},
    {"text/xml application/xml +xml", TEXT_PLAIN, sitemap_find_links},
    {"text/javascript application/javascript application/x-javascript application/ecmascript", TEXT_PLAIN,
     script_find_links},
    {"text/ application/json +json", TEXT_PLAIN},
};
static const content_type sitemap_type = {"", TEXT_NONE, sitemap_find_links}, unknown_type = {0};

static bool type_matches(span name, span media_type)
{
    char text[64];
    span_store(name, text, sizeof text);
    return text[0] == '+'         ? span_ends(media_type, text)
           : span_ends(name, "/") ? span_begins(media_type, text)
                                  : span_is(media_type, text);
}

const content_type *content_type_of(const document *doc)
{
    if (doc->is_sitemap)
        return looks_like_html(doc->body) ? &types[0] : &sitemap_type;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        for (span names = span_of(types[i].media_types); names.len;)
            if (type_matches(span_cut(&names, ' '), doc->media_type))
                return &types[i];
    return &unknown_type;
}

bool document_is_html(const document *doc)
{
    return content_type_of(doc) == &types[0];
}

void document_decode(const document *doc, buf *out)
{
    span body = doc->body;
    const charset *encoding =
        document_is_html(doc) ? html_charset(doc, &body) : document_text_charset(doc, &body);
    charset_decode(encoding, body, out);
}

uint64_t document_text_hash(const document *doc)
{
    const content_type *type = content_type_of(doc);
    buf text = {0};
    if (type->add_bare_text)
        type->add_bare_text(doc, &text);
    uint64_t hash = hash_of(type->add_bare_text ? buf_span(&text) : doc->body, 0) | 1;
    buf_free(&text);
    return hash;
}

void document_facts(const document *doc, facts *out)
{
    facts_free(out);
    directives_from_headers(doc->headers, doc->robots_token, &out->directives);
    const content_type *type = content_type_of(doc);
    if (type->find_facts)
        type->find_facts(doc, out);
    const struct {
        buf *field;
        const char *header;
    } fallbacks[] = {{&out->language, "content-language"},
                     {&out->tdm_reservation, "tdm-reservation"},
                     {&out->tdm_policy, "tdm-policy"}};
    for (size_t i = 0; i < COUNT_OF(fallbacks); i++)
        if (!fallbacks[i].field->len)
            buf_add(fallbacks[i].field, headers_get(doc->headers, fallbacks[i].header));
}

void links_find(const document *doc, link_sink *sink)
{
    const content_type *type = content_type_of(doc);
    links_begin(doc, sink);
    if (type->find_links)
        type->find_links(doc, sink);
    links_end(doc, sink);
}
