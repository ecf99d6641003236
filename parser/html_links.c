/* The links of a page. A <base> or a nofollow holds for the whole page wherever it stands, so the
 * references are gathered first and resolved afterwards. */
#include "parser/html_links.h"

#include "base/digest.h"
#include "parser/directives.h"
#include "parser/formats.h"
#include "parser/html_urls.h"

#define RECENT_REFERENCES 128
#define MOST_NESTED_DOCUMENTS 3

/* A second pass over a page's tags, which keeps step with its references. */
typedef struct {
    tag_scanner scanner;
    unsigned depth; /* Of inert templates, at the place that it has come to. */
} template_walk;

static void start_walk(template_walk *w, const html_source *source)
{
    span page = source->decoded_page.len ? buf_span(&source->decoded_page) : source->doc->body;
    tags_start(&w->scanner, span_search(page, "<template") < page.len ? page : SPAN(""), SCAN_FASTEST);
    w->scanner.every_tag = w->scanner.every_end = true;
    w->scanner.is_xml = source->scanner.is_xml;
    w->depth = 0;
}

/* `place` is not before the tag that the last call asked about. */
static bool is_in_template(template_walk *w, const char *place)
{
    for (tag t; w->scanner.at < w->scanner.end && w->scanner.at <= place && tags_next(&w->scanner, &t);) {
        if (!span_is(t.name, "template") || t.is_foreign || (w->scanner.is_xml && tag_is_self_closing(&t)))
            continue;
        if (t.is_end)
            w->depth -= w->depth > 0;
        else if (w->depth || !span_among(tag_attribute(&t, "shadowrootmode"), "open closed"))
            w->depth++;
    }
    return w->depth;
}

static void find_links(const document *doc, link_sink *sink, bool *is_inert);

/* The links of a frame's srcdoc are relative to the page around it. */
/* NOLINTBEGIN(misc-no-recursion): the nesting is bounded. */
static void add_nested_document(span html, link_sink *sink, bool *is_inert)
{
    link_sink outer = *sink;
    if (sink->nesting++ < MOST_NESTED_DOCUMENTS)
        find_links(&(document){sink->base, SPAN("Content-Type: text/html; charset=utf-8\r\n"),
                               SPAN("text/html"), html, .robots_token = ""},
                   sink, is_inert && !*is_inert ? is_inert : NULL);
    sink->nesting = outer.nesting;
    sink->base = outer.base;
    sink->flags = outer.flags;
}

static void add_reference(html_urls *p, const url_mention *r, link_sink *sink, bool *is_inert)
{
    span text = r->syntax >= AS_STYLE_SHEET ? html_source_utf8(&p->source, r->raw)
                                            : html_source_text(&p->source, r->raw, true);
    if (r->syntax == AS_REFRESH && !(text = refresh_target(text)).len)
        return;
    if (r->syntax == AS_SRCSET)
        for (span candidate; (candidate = srcset_next(&text)).len;)
            links_add(sink, candidate, NULL, LINK_ASSET);
    else if (r->syntax == AS_DOCUMENT)
        add_nested_document(text, sink, is_inert);
    else if (r->syntax >= AS_SCRIPT)
        (r->syntax == AS_SCRIPT ? script_scan : import_map_scan)(text, sink);
    else if (r->syntax >= AS_STYLE_ATTRIBUTE)
        css_scan(text, sink);
    else
        links_add(sink, text, span_is_ascii(text) ? NULL : html_source_charset(&p->source), r->flags);
}

/* Menus come twice, and an index names each page once for every anchor in it. */
static bool is_repeat(url_mention recent[RECENT_REFERENCES], const url_mention *r)
{
    span target = span_first(r->raw, span_index(r->raw, '#'));
    if (r->syntax != AS_URL || !target.len || span_ends(target, "&"))
        return false;
    url_mention *last = &recent[hash_of(target, 0) % RECENT_REFERENCES];
    bool is_same = last->flags == r->flags && span_equal(last->raw, target);
    *last = (url_mention){target, r->flags};
    return is_same;
}

url html_base(const document *doc, span href, buf *text)
{
    url base = doc->url;
    if (href.len && url_parse(href, &doc->url, NULL, text) == URL_OK)
        url_view(buf_span(text), &base);
    return base;
}

/* Templates are looked for only if `is_inert` is not NULL, so a crawl pays nothing for them. */
static void find_links(const document *doc, link_sink *sink, bool *is_inert)
{
    html_urls p = {sink->wants_assets, sink->reads_labels, sink->wants_all};
    html_urls_gather(&p, doc);
    sink->has_code |= p.has_code;
    sink->has_script |= p.has_script;
    if (directives_have(buf_span(&p.directives), "nofollow"))
        sink->flags |= LINK_NOFOLLOW;
    buf base = {0};
    url_mention recent[RECENT_REFERENCES] = {0};
    sink->base = html_base(doc, html_source_text(&p.source, p.base, true), &base);
    template_walk templates;
    if (is_inert)
        start_walk(&templates, &p.source);
    BUF_EACH (p.mentions, const url_mention, r) {
        if (is_inert)
            *is_inert = is_in_template(&templates, r->raw.ptr);
        if (!(r->flags & LINK_ENDPOINT) && !(sink->is_a_set && !doc->is_rendered && is_repeat(recent, r)) &&
            (base.len || sink->wants_anchors || !is_bare_anchor(r, doc)))
            add_reference(&p, r, sink, is_inert);
    }
    buf_free(&base);
    html_urls_free(&p);
}
/* NOLINTEND(misc-no-recursion) */

void html_find_links(const document *doc, link_sink *sink)
{
    find_links(doc, sink, NULL);
}

void html_find_links_noting_templates(const document *doc, link_sink *sink, bool *is_inert)
{
    links_begin(doc, sink);
    find_links(doc, sink, is_inert);
    *is_inert = false;
    links_end(doc, sink);
}
