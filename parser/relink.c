#include "parser/relink.h"

#include "parser/content_types.h"
#include "parser/formats.h"
#include "parser/html_urls.h"

#define MOST_NESTED_DOCUMENTS 3

typedef struct {
    const link_namer *namer;
    url base;
    const charset *encoding;
    bool keeps_routes;
    unsigned nesting;
    buf target;

    /* A text that is being copied. */
    const char *copied_to;
    buf *out;
} relinker;

typedef struct {
    span old;
    const url_mention *mention; /* NULL for what is left out. */
} edit;

/* In a spelling that needs no escapes in any syntax that may hold it. */
static void add_plainly(span text, buf *out)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if (c <= ' ' || strchr("\"'()<>\\", c))
            buf_add_percent(out, c);
        else
            buf_add_char(out, (char)c);
    }
}

static bool add_link(relinker *r, span reference, buf *out)
{
    reference = span_trim(reference);
    span fragment = span_after(reference, span_index(reference, '#'));
    r->target.len = 0;
    if (url_parse(reference, &r->base, r->encoding, &r->target) != URL_OK)
        return false;
    size_t plain_len = r->target.len;
    if (r->keeps_routes)
        url_add_route(span_first(fragment, span_search(fragment, "?id=")), &r->target);
    if (r->target.len > plain_len && r->namer->name(r->namer->context, buf_span(&r->target), &(span){0}, out))
        return true;
    r->target.len = plain_len;
    if (!r->namer->name(r->namer->context, buf_span(&r->target), &fragment, out))
        add_plainly(buf_span(&r->target), out);
    add_plainly(fragment, out);
    return true;
}

static void replace(void *context, span raw, span reference)
{
    relinker *r = context;
    buf_add(r->out, span_between(r->copied_to, raw.ptr));
    r->copied_to = add_link(r, reference, r->out) ? span_end(raw) : raw.ptr;
}

static void add_relinked(relinker *r, span text, url_syntax syntax, buf *out)
{
    r->copied_to = text.ptr;
    r->out = out;
    if (syntax == AS_STYLE_ATTRIBUTE || syntax == AS_STYLE_SHEET)
        css_each_url(text, replace, r);
    else if (syntax == AS_SRCSET)
        for (span rest = text, candidate; (candidate = srcset_next(&rest)).len;)
            replace(r, candidate, candidate);
    else if (syntax == AS_URL || refresh_target(text).len)
        replace(r, syntax == AS_URL ? text : refresh_target(text),
                syntax == AS_URL ? text : refresh_target(text));
    buf_add(out, span_between(r->copied_to, span_end(text)));
}

static void add_attribute_value(span text, bool is_quoted, buf *out)
{
    buf_add_text(out, is_quoted ? "" : "\"");
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        buf_add(out, c == '&'    ? SPAN("&amp;")
                     : c == '<'  ? SPAN("&lt;")
                     : c == '"'  ? SPAN("&quot;")
                     : c == '\'' ? SPAN("&#39;")
                                 : (span){&c, 1});
    }
    buf_add_text(out, is_quoted ? "" : "\"");
}

static void relink_html(relinker *r, const document *doc, buf *out);

/* A frame's srcdoc has the base of the page around it, on the web and on disk alike. */
/* NOLINTBEGIN(misc-no-recursion): the nesting is bounded. */
static void add_nested_document(relinker *r, span html, buf *out)
{
    url base = r->base;
    r->nesting++;
    relink_html(r,
                &(document){base, SPAN("Content-Type: text/html; charset=utf-8\r\n"), SPAN("text/html"), html,
                            .robots_token = ""},
                out);
    r->nesting--;
    r->base = base;
}

static void add_mention(relinker *r, html_source *source, const url_mention *m, buf *out)
{
    if (m->syntax == AS_STYLE_SHEET) {
        add_relinked(r, m->raw, m->syntax, out);
        return;
    }
    buf value = {0};
    span text = html_source_text(source, m->raw, true);
    if (m->syntax == AS_DOCUMENT)
        add_nested_document(r, text, &value);
    else
        add_relinked(r, text, m->syntax, &value);
    add_attribute_value(buf_span(&value), m->raw.ptr[-1] == '"' || m->raw.ptr[-1] == '\'', out);
    buf_free(&value);
}

/* A rendered page has had its scripts, and they would only undo it. The rest would stop a file from loading.
 */
static bool is_omitted(const document *doc, const tag *t)
{
    return (t->kind == TAG_SCRIPT && !t->is_foreign && doc->is_rendered) || t->kind == TAG_BASE ||
           (t->kind == TAG_META && span_is(tag_attribute(t, "http-equiv"), "content-security-policy"));
}

static void list_omitted_attributes(const tag *t, buf *edits)
{
    for (span rest = t->attributes, name, value; tag_attribute_next(&rest, &name, &value);) {
        edit attribute = {span_between(name.ptr, rest.ptr)};
        if (span_among(name, "integrity crossorigin"))
            BUF_PUSH(edits, attribute);
    }
}

static void list_omissions(const document *doc, bool is_xml, buf *edits)
{
    tag_scanner scanner;
    tags_start(&scanner, doc->body, SCAN_FASTEST);
    scanner.every_tag = scanner.every_end = true;
    scanner.is_xml = is_xml;
    span omitted =
        SPAN(""); /* The name of the last tag if that was left out, since XML may close it with another. */
    for (tag t; tags_next(&scanner, &t);) {
        bool goes = t.is_end ? span_equal(t.name, omitted) : is_omitted(doc, &t);
        edit whole = {span_between(t.name.ptr - 1 - t.is_end, scanner.at)};
        if (goes)
            BUF_PUSH(edits, whole);
        else
            list_omitted_attributes(&t, edits);
        omitted = goes && !t.is_end ? t.name : SPAN("");
    }
}

static int compare_edits(const void *left, const void *right)
{
    const edit *a = left, *b = right;
    return (a->old.ptr > b->old.ptr) - (a->old.ptr < b->old.ptr);
}

static void relink_html(relinker *r, const document *doc, buf *out)
{
    html_urls page = {.wants_assets = true, .wants_all = true};
    buf edits = {0}, base = {0};
    html_urls_gather(&page, doc);
    r->base = html_base(doc, html_source_text(&page.source, page.base, true), &base);
    BUF_EACH (page.mentions, const url_mention, m) {
        edit one = {m->raw, m};
        if (m->raw.len && (m->syntax != AS_DOCUMENT || r->nesting < MOST_NESTED_DOCUMENTS) &&
            m->syntax < AS_SCRIPT && (base.len || !is_bare_anchor(m, doc)))
            BUF_PUSH(&edits, one);
    }
    list_omissions(doc, page.source.scanner.is_xml, &edits);
    if (edits.len)
        qsort(edits.ptr, BUF_COUNT(edits, edit), sizeof(edit), compare_edits);
    const char *at = doc->body.ptr;
    BUF_EACH (edits, const edit, e) {
        if (e->old.ptr < at)
            continue;
        buf_add(out, span_between(at, e->old.ptr));
        if (e->mention)
            add_mention(r, &page.source, e->mention, out);
        at = span_end(e->old);
    }
    buf_add(out, span_between(at, span_end(doc->body)));
    html_urls_free(&page);
    buf_free(&edits);
    buf_free(&base);
}
/* NOLINTEND(misc-no-recursion) */

bool relink(const document *doc, const link_namer *namer, buf *out)
{
    bool is_html = document_is_html(doc);
    if (!is_html && !span_is(doc->media_type, "text/css"))
        return false;
    buf text = {0};
    buf_add_text(&text, UTF8_BOM);
    document_decode(doc, &text);
    document decoded = *doc;
    decoded.body = buf_span(&text);
    relinker r = {namer, doc->url, is_html ? html_charset(doc, &(span){doc->body.ptr, doc->body.len}) : NULL,
                  doc->is_rendered};
    if (is_html)
        relink_html(&r, &decoded, out);
    else
        add_relinked(&r, decoded.body, AS_STYLE_SHEET, out);
    buf_free(&r.target);
    buf_free(&text);
    return true;
}
