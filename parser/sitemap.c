/* Sitemaps (urlset, index and plain text), RSS and Atom. They are known by their content alone,
 * because servers name and type them in every way. */
#include "parser/formats.h"

#include "base/coding.h"

#include <expat.h>
#include <stdio.h>

#define MOST_BYTES (64 * MIB)
#define MOST_GZIP_LAYERS 3
#define MOST_DEPTH 64

typedef struct {
    XML_Parser parser;
    link_sink *sink;
    unsigned depth, entry_depth; /* The latter is 0 outside an entry. */
    unsigned flags;
    bool is_foreign;       /* It is XML of another kind. */
    buf link, spare, text; /* The spare serves if the entry has no link. */
    buf modified;
    buf prefix; /* Of the entry's name. Its link has the same, and an image's does not. */
    buf *collecting;
} reader;

static span local_name(const char *name)
{
    return span_after_last(span_of(name), ':');
}

static span prefix_of(const char *name)
{
    return span_first(span_of(name), strlen(name) - local_name(name).len);
}

static span attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (span_is(local_name(*attributes), name))
            return span_of(attributes[1]);
    return SPAN("");
}

static void start_field(reader *r, span name, const char **attributes)
{
    span href = attribute(attributes, "href"), rel = attribute(attributes, "rel");
    if (span_among(name, "lastmod updated"))
        r->collecting = &r->modified;
    if (r->link.len)
        return;
    if (span_is(name, "link") && href.len) {
        if (!rel.len || span_is(rel, "alternate"))
            buf_add(&r->link, href);
    } else if (span_among(name, "loc link")) {
        r->collecting = &r->link;
    } else if (span_is(name, "guid") && !span_is(attribute(attributes, "isPermaLink"), "false")) {
        r->spare.len = 0;
        r->collecting = &r->spare;
    }
}

static void on_start(void *context, const char *name, const char **attributes)
{
    reader *r = context;
    span local = local_name(name);
    r->collecting = NULL;
    if (++r->depth == 1)
        r->is_foreign = !span_among(local, "urlset sitemapindex rss feed rdf");
    if (r->is_foreign || r->depth > MOST_DEPTH) {
        XML_StopParser(r->parser, XML_FALSE);
    } else if (!r->entry_depth &&
               (r->depth == 2 ? span_among(local, "url sitemap entry item") : span_is(local, "item"))) {
        r->entry_depth = r->depth;
        r->flags = span_is(local, "sitemap") ? LINK_SITEMAP : 0;
        r->link.len = r->spare.len = r->modified.len = 0;
        buf_set(&r->prefix, prefix_of(name));
        r->collecting = &r->spare; /* Some leave out the <loc>. */
    } else if (r->entry_depth && r->depth == r->entry_depth + 1 &&
               (!prefix_of(name).len || span_equal(prefix_of(name), buf_span(&r->prefix)))) {
        start_field(r, local, attributes);
    }
}

static void on_text(void *context, const char *text, int len)
{
    reader *r = context;
    if (r->collecting && r->collecting->len <= 2 * (size_t)URL_MOST_BYTES)
        buf_add(r->collecting, (span){text, (size_t)len});
}

static bool is_absolute(span text)
{
    return span_begins(text, "http://") || span_begins(text, "https://");
}

static void on_end(void *context, const char *name)
{
    (void)name;
    reader *r = context;
    r->collecting = NULL;
    if (r->depth-- != r->entry_depth)
        return;
    r->entry_depth = 0;
    span link = span_trim(buf_span(&r->link)), spare = span_trim(buf_span(&r->spare));
    if (!parse_rfc3339(buf_span(&r->modified), &r->sink->modified))
        r->sink->modified = 0;
    if (link.len || is_absolute(spare))
        links_add(r->sink, link.len ? link : spare, NULL, r->flags);
    r->sink->modified = 0;
}

/* Sitemaps made by pasting text together have a bare "&" in a URL, which would end the parse there. */
static void escape_stray_ampersands(span xml, buf *out)
{
    for (size_t at; (at = MIN(span_index(span_first(xml, 4096), '&'), xml.len)), xml.len;) {
        const char *cdata = memmem(xml.ptr, MIN(xml.len, at + 9), "<![CDATA[", 9);
        if (cdata) {
            const char *end = memmem(cdata, (size_t)(span_end(xml) - cdata), "]]>", 3);
            at = end ? (size_t)(end - xml.ptr) : xml.len;
        }
        buf_add(out, span_first(xml, at));
        xml = span_after(xml, at);
        if (!span_begins(xml, "&"))
            continue;
        xml = span_after(xml, 1);
        span ahead = span_first(xml, 10), name = span_first(ahead, span_index(ahead, ';'));
        bool is_reference =
            name.len < ahead.len && (span_begins(name, "#") || span_among(name, "amp lt gt quot apos"));
        buf_add_text(out, is_reference ? "&" : "&amp;");
    }
}

/* With every other "&" escaped, no entity is ever expanded, external or not. */
static void read_xml(span xml, link_sink *sink, bool must_be_sitemap)
{
    reader r = {.parser = mem_checked(XML_ParserCreate("UTF-8")), .sink = sink};
    XML_SetUserData(r.parser, &r);
    XML_SetElementHandler(r.parser, on_start, on_end);
    XML_SetCharacterDataHandler(r.parser, on_text);
    escape_stray_ampersands(xml, &r.text);
    if (XML_Parse(r.parser, r.text.ptr, (int)r.text.len, XML_TRUE) != XML_STATUS_OK) {
        if (r.is_foreign && must_be_sitemap)
            snprintf(sink->problem, sizeof sink->problem, "it is XML, but neither a sitemap nor a feed");
        else if (!r.is_foreign && (r.depth || must_be_sitemap))
            snprintf(sink->problem, sizeof sink->problem, "its XML breaks off at line %lu: %s",
                     (unsigned long)XML_GetCurrentLineNumber(r.parser),
                     XML_ErrorString(XML_GetErrorCode(r.parser)));
    }
    XML_ParserFree(r.parser);
    buf_free(&r.link);
    buf_free(&r.spare);
    buf_free(&r.text);
    buf_free(&r.prefix);
    buf_free(&r.modified);
}

static void read_lines(span text, link_sink *sink)
{
    while (text.len) {
        span line = span_trim(span_line(&text));
        if (is_absolute(line))
            links_add(sink, line, NULL, 0);
    }
}

static bool unzip(span *body, buf *plain)
{
    coder *c = coder_new();
    buf next = {0};
    bool ok = true;
    for (int layer = 0; ok && is_gzip(*body); layer++) {
        ok = layer < MOST_GZIP_LAYERS && coder_decode(c, SPAN("gzip"), *body, MOST_BYTES, &next) == DECODED;
        buf_swap(plain, &next);
        *body = buf_span(plain);
    }
    buf_free(&next);
    coder_free(c);
    return ok;
}

void sitemap_find_links(const document *doc, link_sink *sink)
{
    buf plain = {0}, decoded = {0};
    span body = doc->body;
    if (unzip(&body, &plain)) {
        const charset *encoding = document_text_charset(doc, &body);
        if (encoding != CHARSET_UTF8 || !is_utf8(body)) {
            charset_decode(encoding, body, &decoded);
            buf_free(&plain);
            body = buf_span(&decoded);
        }
        body = span_trim(body);
        if (span_begins(body, "<"))
            read_xml(body, sink, doc->is_sitemap);
        else if (doc->is_sitemap)
            read_lines(body, sink);
    } else {
        snprintf(sink->problem, sizeof sink->problem, "its gzip is broken, or holds more than 64 MiB");
    }
    buf_free(&plain);
    buf_free(&decoded);
}
