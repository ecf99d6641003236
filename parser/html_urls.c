#include "parser/html_urls.h"

#include "parser/directives.h"
#include "parser/formats.h"
#include "parser/references.h"
#include "url/logins.h"

#define LABEL_BYTES 300
#define ENDPOINT_RELATIONS                                                                                   \
    "preconnect dns-prefetch profile pingback webmention hub openid.server openid2.provider "                \
    "authorization_endpoint token_endpoint micropub EditURI"
#define LAZY_BACKGROUNDS "data-bg data-background data-background-image data-bg-src data-poster"

static void note(html_urls *p, span raw, unsigned flags, url_syntax as)
{
    url_mention r = {raw, flags, as};
    /* More than the sink takes, since some are no URLs, and so that it notices the cut. */
    if (raw.ptr && BUF_COUNT(p->mentions, url_mention) <= 2 * (size_t)MOST_LINKS)
        BUF_PUSH(&p->mentions, r);
}

static bool says_sign_out(span raw)
{
    buf text = {0};
    if (span_has(raw, '&'))
        references_decode(raw, false, &text);
    bool does = label_signs_out(text.len ? buf_span(&text) : raw);
    buf_free(&text);
    return does;
}

static bool is_titled_sign_out(span attributes)
{
    for (span name, value; tag_attribute_next(&attributes, &name, &value);)
        if (span_among(name, "title aria-label alt") && says_sign_out(value))
            return true;
    return false;
}

/* An icon may come first, and may be a word that a font draws. */
bool html_label_signs_out(const tag_scanner *scanner, const tag *t)
{
    span rest = span_first(span_between(scanner->at, scanner->end), LABEL_BYTES);
    bool does = is_titled_sign_out(t->attributes);
    for (unsigned texts = 0; !does && rest.len;) {
        span text = span_trim(span_cut(&rest, '<')), next = span_cut(&rest, '>');
        does = text.len && says_sign_out(text);
        texts += text.len > 0;
        if (texts == 2 || span_begins(next, "a ") ||
            (span_begins(next, "/") && span_equal(span_after(next, 1), t->name)))
            break;
        does |= is_titled_sign_out(next);
    }
    return does;
}

/* The commonest tag by far, so its attributes are read in one pass. */
static void read_anchor(html_urls *p, const tag *t)
{
    span href = {0}, rel = {0};
    for (span rest = t->attributes, name, value; tag_attribute_next(&rest, &name, &value);) {
        if (name.len == 4 && !href.ptr && span_is(name, "href"))
            href = value;
        else if (name.len == 3 && !rel.ptr && span_is(name, "rel"))
            rel = value;
    }
    if (!href.ptr && t->is_foreign)
        href = tag_attribute(t, "xlink:href");
    bool signs_out =
        p->reads_labels && t->kind == TAG_A && href.len > 1 && html_label_signs_out(&p->source.scanner, t);
    note(p, href,
         (rel.len && relation_has(rel, "nofollow") ? LINK_NOFOLLOW : 0) | (signs_out ? LINK_SIGN_OUT : 0),
         AS_URL);
}

static void read_tag(html_urls *p, const tag *t)
{
    p->has_script |= t->kind == TAG_SCRIPT;
    p->has_code |= t->kind == TAG_SCRIPT || t->kind == TAG_IFRAME;
    if (t->is_foreign && t->kind != TAG_A)
        return;
    if (t->kind == TAG_A || t->kind == TAG_AREA ||
        (t->kind == TAG_LINK && relation_is_page(tag_attribute(t, "rel"), tag_attribute(t, "type")))) {
        read_anchor(p, t);
    } else if (t->kind == TAG_FRAME || t->kind == TAG_IFRAME) {
        note(p, tag_attribute(t, "src"), 0, AS_URL);
        note(p, tag_attribute(t, "srcdoc"), 0, AS_DOCUMENT);
    } else if (t->kind == TAG_BASE && !p->base.ptr) {
        p->base = tag_attribute(t, "href");
    } else if (t->kind == TAG_META) {
        directives_from_meta(t, p->source.doc->robots_token, &p->directives);
        if (span_is(span_trim(tag_attribute(t, "http-equiv")), "refresh")) {
            note(p, tag_attribute(t, "content"), 0, AS_REFRESH);
            p->has_code = true;
        }
    }
}

/* What is loaded late is named by each library's own attribute, which may hold something else too. */
static bool names_lazy_asset(const tag *t, span attribute, span value)
{
    if (span_among(attribute, LAZY_SOURCES) && span_among(t->name, "img source video audio script"))
        return span_has(value, '.') || span_has(value, '/');
    span path = span_trim(span_cut(&value, '?'));
    return span_among(attribute, LAZY_SOURCES " " LAZY_BACKGROUNDS) && span_has(path, '.') &&
           span_among(span_after_last(path, '.'), "jpg jpeg png gif webp avif svg");
}

static bool names_asset(const tag *t, span attribute)
{
    if (span_is(attribute, "src"))
        return span_among(t->name, "img script source video audio track embed input");
    if (span_among(attribute, "href xlink:href"))
        return span_among(t->name, "image use") ||
               (t->kind == TAG_LINK &&
                relation_has(tag_attribute(t, "rel"),
                             "stylesheet icon apple-touch-icon preload modulepreload"));
    return span_among(attribute, "poster background") ||
           (span_is(attribute, "data") && span_is(t->name, "object"));
}

/* Within <svg> a style is markup, and so has no `content`. */
static span text_after_tag(const tag_scanner *scanner)
{
    span rest = span_trim_start(span_between(scanner->at, scanner->end));
    rest = span_after(rest, span_begins(rest, "<![CDATA[") ? strlen("<![CDATA[") : 0);
    return span_cut(&rest, '<');
}

/* Most attributes are a class, an id or an anchor's target, and their first letters tell so. */
static bool may_name_asset(const tag *t, span attribute)
{
    char first = to_lower(attribute.ptr[0]);
    return attribute.len > 2 && (first == 's' || first == 'd' || first == 'p' || first == 'b' ||
                                 first == 'i' || first == 'x' || (first == 'h' && t->kind != TAG_A));
}

static void read_assets(html_urls *p, const tag *t)
{
    if (t->kind == TAG_STYLE)
        note(p, t->is_foreign ? text_after_tag(&p->source.scanner) : t->content, LINK_ASSET, AS_STYLE_SHEET);
    span type = t->kind == TAG_SCRIPT ? span_trim(tag_attribute(t, "type")) : SPAN("none");
    if (!type.len || span_among(type, "module importmap text/javascript application/javascript"))
        note(p, t->content, LINK_ASSET, span_is(type, "importmap") ? AS_IMPORT_MAP : AS_SCRIPT);
    for (span rest = t->attributes, name, value; tag_attribute_next(&rest, &name, &value);) {
        if (!may_name_asset(t, name))
            continue;
        if (span_is(name, "style") || (span_among(name, LAZY_BACKGROUNDS) && span_begins(value, "url(")))
            note(p, value, LINK_ASSET, AS_STYLE_ATTRIBUTE);
        else if (span_among(name,
                            "srcset imagesrcset data-srcset data-lazy-srcset data-original-set data-bgset"))
            note(p, value, LINK_ASSET, AS_SRCSET);
        else if (value.len && value.ptr[0] != '#' &&
                 (names_asset(t, name) || names_lazy_asset(t, name, value)))
            note(p, value, LINK_ASSET, AS_URL);
    }
}

static void read_the_rest(html_urls *p, const tag *t)
{
    span rel = t->kind == TAG_LINK ? tag_attribute(t, "rel") : SPAN("");
    if (t->kind == TAG_LINK && !relation_is_page(rel, tag_attribute(t, "type")) &&
        !names_asset(t, SPAN("href")))
        note(p, tag_attribute(t, "href"),
             !rel.len || relation_has(rel, ENDPOINT_RELATIONS) ? LINK_ENDPOINT : LINK_ASSET, AS_URL);
    else if (span_is(t->name, "form"))
        note(p, tag_attribute(t, "action"), LINK_ENDPOINT, AS_URL);
    else if (t->attributes.len > strlen("cite=") &&
             (span_is(t->name, "blockquote") || span_is(t->name, "q") || span_is(t->name, "ins") ||
              span_is(t->name, "del")))
        note(p, tag_attribute(t, "cite"), 0, AS_URL);
}

void html_urls_gather(html_urls *p, const document *doc)
{
    html_source_open(&p->source, doc);
    p->source.scanner.every_tag = p->wants_assets;
    for (tag t; tags_next(&p->source.scanner, &t);) {
        read_tag(p, &t);
        if (p->wants_assets)
            read_assets(p, &t);
        if (p->wants_all)
            read_the_rest(p, &t);
    }
}

void html_urls_free(html_urls *p)
{
    buf_free(&p->mentions);
    buf_free(&p->directives);
    html_source_close(&p->source);
}

/* A URL runs to white space, and may hold commas. */
span srcset_next(span *list)
{
    span candidate = SPAN("");
    while (!candidate.len && (*list = span_trim(*list)).len) {
        size_t len = 0;
        while (len < list->len && !is_space(list->ptr[len]))
            len++;
        candidate = span_first(*list, len);
        *list = span_after(*list, len);
        if (!span_ends(candidate, ","))
            span_cut(list, ',');
        while (span_ends(candidate, ","))
            candidate.len--;
    }
    return candidate;
}
