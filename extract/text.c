#include "extract/text.h"

#include "base/wire.h"
#include "extract/formulas.h"
#include "extract/superscripts.h"
#include "parser/links.h"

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

static void add_formula(flow *f, node *formula)
{
    add_run(f, SPAN(""));
    formula_write(formula, f->out);
}

void write_text(const outline *o, node *from, buf *out)
{
    flow f = {.out = out, .start = out->len};
    int open_pre = 0;
    for (walk w = walk_from(from); walk_next(&w);) {
        if (!f.gap && (w.at->flags & o->omitted & NODE_NOT_KEPT))
            f.gap = ' ';
        GumboTag kind = node_tag(w.at);
        if (!w.leaving && (w.skip = outline_omits(o, w.at) || (open_pre && kind == GUMBO_TAG_BUTTON)))
            continue;
        f.breaks = MAX(f.breaks, node_breaks(w.at));
        if (kind == GUMBO_TAG_PRE)
            open_pre += w.leaving ? -1 : 1;
        if (kind == GUMBO_TAG_TD || kind == GUMBO_TAG_TH)
            f.gap = '\t';
        if (w.leaving && node_is_struck(w.at) && !f.gap)
            f.gap = ' ';
        if ((w.skip = node_is_formula(w.at)))
            add_formula(&f, w.at);
        span text = node_is_raised_or_lowered(w.at) ? superscript_sign(&w) : node_text(w.at);
        if (text.len && open_pre)
            add_run(&f, text);
        else if (text.len)
            add_words(&f, text);
    }
    while (out->len > f.start && is_space(out->ptr[out->len - 1]))
        out->len--;
}

void write_line(const outline *o, node *element, buf *out)
{
    buf text = {0};
    write_text(element->flags & NODE_UNSEEN ? &(outline){0} : o, element, &text);
    buf_add_collapsed(out, buf_span(&text));
    buf_free(&text);
}

void write_first_line(const outline *o, node *element, buf *out)
{
    buf text = {0};
    write_text(o, element, &text);
    buf_add_collapsed(out, span_first(buf_span(&text), span_index(buf_span(&text), '\n')));
    buf_free(&text);
}

bool write_attribute(const outline *o, node *element, const char *name, buf *out)
{
    buf room = {0};
    span value = node_value(element, name, &room), attribute = span_of(name);
    bool is_url = span_ends(attribute, "href") || span_ends(attribute, "src") ||
                  span_ends(attribute, "-url") ||
                  span_among(attribute, "action formaction poster cite data data-original");
    size_t start = out->len;
    if (is_url && outline_resolve(o, value, out)) {
        buf_add(out, span_trim(span_after(value, span_index(value, '#'))));
    } else {
        out->len = start;
        buf_add(out, span_trim(value));
    }
    buf_free(&room);
    return value.ptr;
}

void write_links(const outline *o, buf *out)
{
    buf target = {0}, text = {0}, line = {0}, room = {0};
    for (walk w = walk_from(o->root); out->len < MOST_LINK_BYTES && walk_next(&w);) {
        GumboTag kind = node_tag(w.at);
        target.len = text.len = line.len = 0;
        if (w.leaving || (kind != GUMBO_TAG_A && kind != GUMBO_TAG_AREA) ||
            !outline_resolve(o, node_value(w.at, "href", &room), &target))
            continue;
        if (o->has_routes)
            url_add_route(node_value(w.at, "href", &room), &target);
        write_text(o, w.at, &text);
        node *image = kind == GUMBO_TAG_AREA ? w.at : text.len ? NULL : node_find(w.at, GUMBO_TAG_IMG);
        buf_add_collapsed(&line, image ? node_value(image, "alt", &room) : buf_span(&text));
        wire_put_span(out, buf_span(&target));
        wire_put_span(out, buf_span(&line));
    }
    buf_free(&target);
    buf_free(&text);
    buf_free(&line);
    buf_free(&room);
}
