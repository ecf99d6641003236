#include "parser/document.h"

#include "base/digest.h"
#include "base/headers.h"
#include "parser/directives.h"
#include "parser/formats.h"

#define SNIFFED_BYTES 1024

/* The first row that matches counts. A name that ends in a slash or begins with a plus is a family. */
static const content_type types[] = {
    {"text/html application/xhtml+xml", TEXT_HTML, html_find_links, html_find_facts, html_add_bare_text},
    {"application/pdf", TEXT_PDF},
    {"text/css", TEXT_PLAIN, css_find_links},
    {"text/xml application/xml +xml", TEXT_PLAIN, sitemap_find_links},
    {"text/ application/json +json application/javascript", TEXT_PLAIN},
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

static bool looks_like_html(span body)
{
    span start = span_first(body, SNIFFED_BYTES);
    return span_search(start, "<html") < start.len || span_search(start, "<!doctype html") < start.len;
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

static bool looks_binary(span start)
{
    for (size_t i = 0; i < start.len; i++)
        if ((unsigned char)start.ptr[i] < ' ' && !is_space(start.ptr[i]) && start.ptr[i] != '\033')
            return true;
    return false;
}

span declared_media_type(span headers)
{
    span declared = media_type_of(headers_get(headers, "content-type"));
    return span_ends(declared, "/unknown") ? SPAN("") : declared;
}

span document_media_type(span headers, span body)
{
    span declared = declared_media_type(headers);
    if (declared.len)
        return declared;
    const charset *marked = charset_take_bom(&body);
    span start = span_trim(span_first(body, SNIFFED_BYTES));
    if (span_starts(start, SPAN("%PDF-")))
        return SPAN("application/pdf");
    if (span_begins(start, "<?xml") && !looks_like_html(start))
        return SPAN("text/xml");
    return !marked && !span_begins(start, "<") && looks_binary(start) ? SPAN("application/octet-stream")
                                                                      : SPAN("text/html");
}

const charset *document_text_charset(const document *doc, span *body)
{
    const charset *found = declared_charset(doc, body);
    if (!found)
        found = xml_declared_charset(*body);
    return found ? found : is_utf8(*body) ? CHARSET_UTF8 : CHARSET_LATIN;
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

void facts_free(facts *f)
{
    buf *fields[] = {&f->title,   &f->description, &f->language,        &f->canonical,
                     &f->json_ld, &f->directives,  &f->tdm_reservation, &f->tdm_policy};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_free(fields[i]);
}
