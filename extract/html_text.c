/* A page's plain text and its links, from the tree. */
#include "extract/formats.h"

#include "base/wire.h"
#include "extract/budget.h"
#include "extract/tree.h"
#include "parser/formats.h"

#define MARKDOWN_GROWTH 8

typedef struct {
    buf *out;
    size_t start;
    int breaks; /* Owed before the next text. */
    char gap;   /* The same, where no break is. */
} flow;

static void add_run(flow *f, span run)
{
    if (f->out->len > f->start) {
        buf_add(f->out, (span){"\n\n", (size_t)f->breaks});
        if (!f->breaks && f->gap)
            buf_add_char(f->out, f->gap);
    }
    f->breaks = 0;
    f->gap = 0;
    buf_add(f->out, run);
}

static void add_words(flow *f, span text)
{
    if (is_space(text.ptr[0]) && !f->gap)
        f->gap = ' ';
    if (!span_trim(text).len)
        return;
    add_run(f, SPAN(""));
    buf_add_collapsed(f->out, text);
    f->gap = is_space(text.ptr[text.len - 1]) ? ' ' : 0;
}

void write_text(const outline *o, node *from, buf *out)
{
    flow f = {.out = out, .start = out->len};
    int open_pre = 0;
    for (walk w = walk_from(from); walk_next(&w);) {
        if (!w.leaving && (w.skip = outline_omits(o, w.at)))
            continue;
        GumboTag kind = node_tag(w.at);
        f.breaks = MAX(f.breaks, node_breaks(w.at));
        if (kind == GUMBO_TAG_PRE)
            open_pre += w.leaving ? -1 : 1;
        if (kind == GUMBO_TAG_TD || kind == GUMBO_TAG_TH)
            f.gap = '\t';
        if (w.leaving && node_is_struck(w.at) && !f.gap)
            f.gap = ' ';
        span text = !w.leaving && node_is_exponent(w.at) ? SPAN("^") : node_text(w.at);
        if (text.len && open_pre)
            add_run(&f, text);
        else if (text.len)
            add_words(&f, text);
    }
    while (out->len > f.start && is_space(out->ptr[out->len - 1]))
        out->len--;
}

static void write_links(const outline *o, buf *out)
{
    buf target = {0}, text = {0}, line = {0};
    for (walk w = walk_from(o->root); out->len < MOST_LINK_BYTES && walk_next(&w);) {
        GumboTag kind = node_tag(w.at);
        target.len = text.len = line.len = 0;
        if (w.leaving || (kind != GUMBO_TAG_A && kind != GUMBO_TAG_AREA) ||
            !outline_resolve(o, node_attribute(w.at, "href"), &target))
            continue;
        write_text(o, w.at, &text);
        node *image = kind == GUMBO_TAG_AREA ? w.at : text.len ? NULL : node_find(w.at, GUMBO_TAG_IMG);
        buf_add_collapsed(&line, image ? node_attribute(image, "alt") : buf_span(&text));
        wire_put_span(out, buf_span(&target));
        wire_put_span(out, buf_span(&line));
    }
    buf_free(&target);
    buf_free(&text);
    buf_free(&line);
}

static span base_reference(node *root)
{
    for (walk w = walk_from(root); walk_next(&w);)
        if (node_tag(w.at) == GUMBO_TAG_BASE && node_attribute(w.at, "href").ptr)
            return node_attribute(w.at, "href");
    return SPAN("");
}

/* gumbo reads XHTML as HTML, where <script/> would swallow the rest of the page. */
static void close_empty_raw_text(buf *html)
{
    buf mended = {0};
    tag_scanner scanner;
    tags_start(&scanner, buf_span(html), SCAN_FASTEST);
    scanner.is_xml = true;
    const char *from = scanner.at;
    for (tag t; tags_next(&scanner, &t);) {
        if (t.kind >= TAG_IFRAME && !t.is_foreign && !t.content.ptr) {
            buf_add(&mended, span_between(from, scanner.at));
            buf_printf(&mended, "</%.*s>", SPAN_ARG(t.name));
            from = scanner.at;
        }
    }
    buf_add(&mended, span_between(from, scanner.end));
    buf_swap(html, &mended);
    buf_free(&mended);
}

void html_extract(const document *doc, unsigned wanted, extraction *out)
{
    span body = doc->body;
    buf html = {0}, base = {0};
    outline whole = {.encoding = html_charset(doc, &body)};
    charset_decode(whole.encoding, body, &html);
    if (span_ends(doc->media_type, "+xml"))
        close_empty_raw_text(&html);
    whole.root = tree_parse(buf_span(&html), extractor_memory_budget(html.len));
    if (wanted & (WANT(PART_LINKS) | WANT(PART_MARKDOWN)))
        whole.base = html_base(doc, base_reference(whole.root), &base);
    outline main = wanted & (WANT_MAIN_CONTENT | WANT(PART_MAIN_TEXT)) ? outline_of_main(&whole) : whole;
    outline shown = wanted & WANT_MAIN_CONTENT ? main : whole;
    if (wanted & WANT(PART_MAIN_TEXT))
        write_text(&main, main.root, &out->parts[PART_MAIN_TEXT]);
    if (wanted & WANT(PART_TEXT))
        write_text(&shown, shown.root, &out->parts[PART_TEXT]);
    if ((wanted & WANT(PART_MARKDOWN)) &&
        !write_markdown(&shown, MIB + MARKDOWN_GROWTH * html.len, &out->parts[PART_MARKDOWN])) {
        out->parts[PART_MARKDOWN].len = 0;
        buf_add_text(&out->problem, "its Markdown would be many times its own size");
    }
    if (wanted & WANT(PART_LINKS))
        write_links(&whole, &out->parts[PART_LINKS]);
    buf_free(&html);
    buf_free(&base);
}
