/* What a page says about itself. The scanner finds it, so no tree is built. */
#include "parser/formats.h"

#include "base/wire.h"
#include "parser/directives.h"
#include "parser/raw_text.h"

typedef struct {
    html_source source;
    facts *out;
    bool has_title;
    span base, canonical, fallback_description;
} page;

static void keep_first(page *p, buf *field, span raw)
{
    if (!field->len)
        buf_add_collapsed(field, html_source_text(&p->source, raw, true));
}

static void read_meta(page *p, const tag *t)
{
    span name = span_trim(tag_attribute(t, "name")), content = tag_attribute(t, "content");
    directives_from_meta(t, p->source.doc->robots_token, &p->out->directives);
    if (span_is(name, "description"))
        keep_first(p, &p->out->description, content);
    else if (span_is(name, "tdm-reservation"))
        keep_first(p, &p->out->tdm_reservation, content);
    else if (span_is(name, "tdm-policy"))
        keep_first(p, &p->out->tdm_policy, content);
    else if (span_is(tag_attribute(t, "http-equiv"), "content-language"))
        keep_first(p, &p->out->language, content);
    else if (span_is(tag_attribute(t, "property"), "og:description"))
        p->fallback_description = content;
}

static void read_tag(page *p, const tag *t)
{
    if (t->kind == TAG_TITLE && !p->has_title) {
        p->has_title = true;
        buf_add_collapsed(&p->out->title, html_source_text(&p->source, t->content, false));
    } else if (t->kind == TAG_HTML) {
        keep_first(p, &p->out->language, tag_attribute(t, "lang"));
        keep_first(p, &p->out->language, tag_attribute(t, "xml:lang"));
    } else if (t->kind == TAG_META) {
        read_meta(p, t);
    } else if (t->kind == TAG_BASE && !p->base.ptr) {
        p->base = tag_attribute(t, "href");
    } else if (t->kind == TAG_LINK && !p->canonical.ptr &&
               relation_has(tag_attribute(t, "rel"), "canonical")) {
        p->canonical = tag_attribute(t, "href");
    } else if (t->kind == TAG_SCRIPT && span_is(span_trim(tag_attribute(t, "type")), "application/ld+json")) {
        wire_put_span(&p->out->json_ld, html_source_utf8(&p->source, t->content));
    }
}

void html_find_facts(const document *doc, facts *out)
{
    page p = {.out = out};
    html_source_open(&p.source, doc);
    for (tag t; tags_next(&p.source.scanner, &t);)
        if (!t.is_foreign)
            read_tag(&p, &t);
    keep_first(&p, &out->description, p.fallback_description);
    if (p.canonical.ptr) {
        buf base_text = {0};
        url base = html_base(doc, html_source_text(&p.source, p.base, true), &base_text);
        span text = html_source_text(&p.source, p.canonical, true);
        url_parse(text, &base, span_is_ascii(text) ? NULL : html_source_charset(&p.source), &out->canonical);
        buf_free(&base_text);
    }
    html_source_close(&p.source);
}

/* `raw` lies between two tags, and may hold comments. White space is left out, since markup can stand for it.
 */
static void add_stretch(html_source *source, span raw, buf *out)
{
    while (raw.len) {
        span rest = raw, run = span_cut(&rest, '<');
        const char *next = rest.len ? skip_non_tag(rest, false) : rest.ptr;
        span text = html_source_text(source, next == rest.ptr ? span_between(raw.ptr, next) : run, false);
        for (size_t i = 0; i < text.len; i++)
            if (!is_space(text.ptr[i]))
                buf_add_char(out, text.ptr[i]);
        raw = span_between(next, span_end(raw));
    }
}

void html_add_bare_text(const document *doc, buf *out)
{
    html_source source;
    html_source_open(&source, doc);
    source.scanner.every_tag = source.scanner.every_end = true;
    const char *from = source.scanner.at;
    bool is_code = false; /* Within <svg>, a script or a style is markup and not raw text. */
    for (tag t; tags_next(&source.scanner, &t); from = source.scanner.at) {
        if (!is_code)
            add_stretch(&source, span_between(from, t.name.ptr - 1 - t.is_end), out);
        if (t.kind == TAG_TITLE)
            add_stretch(&source, t.content, out);
        is_code = t.is_foreign && (t.kind == TAG_SCRIPT || t.kind == TAG_STYLE);
    }
    add_stretch(&source, span_between(from, source.scanner.end), out);
    html_source_close(&source);
}
