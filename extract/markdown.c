#include "extract/markdown.h"

#include "base/digest.h"
#include "base/wire.h"
#include "extract/fit.h"
#include "extract/formulas.h"
#include "extract/listings.h"
#include "extract/superscripts.h"
#include "extract/text.h"

#include <stdio.h>

/* An open link or heading. One that sprawls over the blocks of a page is only its first line. */
typedef struct {
    node *element;
    bool sprawls;
} unbreakable;

typedef struct {
    const outline *outline;
    emitter text;
    buf *headings;
    unbreakable link, heading;
    node *strong, *emphasis, *struck, *table; /* The open element of each kind. */
    size_t columns;
    grid grid;
    numbering numberings[MOST_NESTING];
    uint64_t last_image; /* A hash of its URL, and of where it ended. */
    buf scratch, value;
} writer;

static void add_formula(writer *w, node *formula)
{
    w->scratch.len = 0;
    formula_write(formula, &w->scratch);
    bool stands_alone = span_begins(buf_span(&w->scratch), "$$");
    emit_break(&w->text, stands_alone ? 2 : 0);
    if (w->scratch.len)
        emit_tex(&w->text, buf_span(&w->scratch));
    emit_break(&w->text, stands_alone ? 2 : 0);
}

static bool is_sprawling(const writer *w)
{
    return w->link.sprawls || w->heading.sprawls;
}

/* Whether all that is within the element at hand will be on one line. */
static bool stays_one_line(const writer *w)
{
    return emitter_is_one_line(&w->text) && !is_sprawling(w);
}

static void mark_inline(writer *w, const walk *at, node **open, const char *marker)
{
    span before = emitter_owes_nothing(&w->text) ? buf_span(w->text.out) : SPAN("");
    if (!at->leaving && !*open && can_be_marked(at->at, before, stays_one_line(w))) {
        *open = at->at;
        buf_add_text(&w->text.openers, marker);
    } else if (at->leaving && *open == at->at) {
        *open = NULL;
        if (emitter_close(&w->text, marker))
            buf_add_text(w->text.out, marker);
    }
}

static bool resolve(writer *w, node *n)
{
    w->scratch.len = 0;
    span reference =
        n->tag == GUMBO_TAG_IMG ? image_source(n, &w->value) : span_trim(node_value(n, "href", &w->value));
    if (!reference.len || !outline_resolve(w->outline, reference, &w->scratch))
        return false;
    buf_add(&w->scratch, span_after(reference, span_index(reference, '#')));
    return w->scratch.len <= URL_MOST_BYTES;
}

static void open_link(writer *w, unbreakable link)
{
    if (emitter_owes_nothing(&w->text)) /* After a "!" the link would be read as an image. */
        emitter_escape_last(&w->text, '!');
    w->link = link;
    w->text.unbreakables++;
    buf_add_char(&w->text.openers, '[');
}

/* Gives whether it had any text. */
static bool close_link(writer *w)
{
    bool has_text = emitter_close(&w->text, "[");
    if (has_text && resolve(w, w->link.element))
        emit_destination(&w->text, buf_span(&w->scratch));
    w->link = (unbreakable){0};
    w->text.unbreakables--;
    return has_text;
}

static void mark_link(writer *w, const walk *at)
{
    if (!at->leaving && !w->link.element && !w->outline->omits_links && resolve(w, at->at))
        open_link(w, (unbreakable){at->at, w->heading.sprawls || (!emitter_is_one_line(&w->text) &&
                                                                  sprawls(w->outline, at->at))});
    else if (at->leaving && w->link.element == at->at)
        close_link(w);
}

/* One that is loaded late often stands a second time, in a <noscript>. */
static void add_image(writer *w, node *image)
{
    if (is_decoration(image) || !resolve(w, image) ||
        hash_of(buf_span(&w->scratch), w->text.out->len) == w->last_image)
        return;
    if (!w->outline->omits_links) {
        buf_add_text(&w->text.openers, "![");
        emit_owed(&w->text);
    }
    emit_text(&w->text, span_trim(node_value(image, "alt", &w->value)));
    if (!w->outline->omits_links)
        emit_destination(&w->text, buf_span(&w->scratch));
    w->last_image = hash_of(buf_span(&w->scratch), w->text.out->len);
}

static void note_heading(writer *w)
{
    node *heading = w->heading.element;
    w->scratch.len = 0;
    (w->heading.sprawls ? write_first_line : write_line)(w->outline, heading, &w->scratch);
    span title = buf_span(&w->scratch);
    wire_put_span(w->headings,
                  span_trim(span_first(title, title.len - (span_ends(title, "¶") ? strlen("¶") : 0))));
    wire_put_span(w->headings, heading_anchor(heading, &w->value));
}

static const char *opener_of(node *heading)
{
    return &"###### "[GUMBO_TAG_H6 - heading->tag];
}

static void open_heading(writer *w, unbreakable heading)
{
    w->heading = heading;
    w->text.unbreakables++;
    buf_add_text(&w->text.openers, opener_of(heading.element));
}

/* Gives whether it had any text. */
static bool close_heading(writer *w)
{
    bool has_text = emitter_close(&w->text, opener_of(w->heading.element));
    span line = buf_span(w->text.out);
    if (has_text && (span_ends(line, " #") || span_ends(line, "##"))) /* They would be read as its end. */
        emitter_escape_last(&w->text, '#');
    if (has_text && w->headings && !w->text.depth)
        note_heading(w);
    w->heading = (unbreakable){0};
    w->text.unbreakables--;
    emit_break(&w->text, 2);
    return has_text;
}

static void mark_heading(writer *w, const walk *at)
{
    if (at->leaving && w->heading.element == at->at)
        close_heading(w);
    emit_break(&w->text, 2);
    if (!at->leaving && !emitter_is_one_line(&w->text))
        open_heading(w, (unbreakable){at->at, sprawls(w->outline, at->at)});
}

static void mark_title_of_note(writer *w, const walk *at)
{
    emit_break(&w->text, at->leaving ? 0 : 2);
    mark_inline(w, at, &w->strong, "**");
    emit_break(&w->text, 2 * at->leaving);
}

/* The container that was left last, if it is an item of the same list. */
static container *item_before(emitter *e, node *n)
{
    container *last = &e->containers[e->depth];
    return e->depth < MOST_NESTING && last->element && node_parent(last->element) == node_parent(n) ? last
                                                                                                    : NULL;
}

static void leave_container(emitter *e, node *n)
{
    e->depth -= e->depth && e->containers[e->depth - 1].element == n;
}

static void mark_container(writer *w, const walk *at)
{
    emitter *e = &w->text;
    node *n = at->at;
    emit_break(e, node_breaks(n));
    e->ends_line &= emitter_is_one_line(e);
    if (at->leaving)
        leave_container(e, n);
    if (at->leaving || emitter_is_one_line(e) || e->depth == MOST_NESTING)
        return;
    bool is_quote = n->tag == GUMBO_TAG_BLOCKQUOTE;
    container fresh = {.element = n, .marker = {is_quote ? '>' : '-', ' '}};
    if (!is_quote && node_tag(node_parent(n)) == GUMBO_TAG_OL) {
        unsigned number = list_item_number(&w->numberings[e->depth], n);
        snprintf(fresh.marker, sizeof fresh.marker, "%u. ", number);
        const container *before = item_before(e, n);
        if (number != 1 && !(before && before->begun)) /* Only a 1 can interrupt a paragraph. */
            emit_break(e, 2);
    }
    e->containers[e->depth++] = fresh;
}

static bool is_list(node *n)
{
    return node_tag(n) == GUMBO_TAG_UL || node_tag(n) == GUMBO_TAG_OL;
}

static void mark_list(emitter *e, const walk *at)
{
    /* One that stands directly in another belongs to the item before it. */
    container *item = !at->leaving && is_list(node_parent(at->at)) && !emitter_is_one_line(e)
                          ? item_before(e, at->at)
                          : NULL;
    if (item) {
        item->element = at->at;
        e->depth++;
    }
    /* Without a blank line, what follows a list would go on with its last item. */
    emit_break(e, !e->depth || (at->leaving && is_followed_by_content(at->at)) ? 2 : 1);
    if (at->leaving)
        leave_container(e, at->at);
}

static void end_cells(writer *w, size_t count)
{
    while (count--)
        buf_add_text(w->text.out, " |");
}

static void end_row(writer *w)
{
    end_cells(w, w->columns - MIN(w->grid.column, w->columns));
    grid_end_row(&w->grid);
    w->text.breaks = 1;
    if (w->grid.row > 1)
        return;
    emit_owed(&w->text);
    buf_add_char(w->text.out, '|');
    for (size_t i = 0; i < w->columns; i++)
        buf_add_text(w->text.out, " --- |");
    w->text.breaks = 1;
}

static void mark_table_part(writer *w, const walk *at, GumboTag tag)
{
    if (tag == GUMBO_TAG_TABLE) {
        emit_break(&w->text, 2);
        w->grid = (grid){0};
        w->columns = at->leaving || emitter_is_one_line(&w->text) ? 0 : count_columns(w->outline, at->at);
        w->table = w->columns ? at->at : NULL;
    } else if (!w->table) {
        emit_break(&w->text, 2);
    } else if (tag == GUMBO_TAG_TR && at->leaving) {
        end_row(w);
    } else if (tag == GUMBO_TAG_TR) {
        emit_owed(&w->text);
        buf_add_char(w->text.out, '|');
    } else {
        end_cells(w, at->leaving ? grid_place(&w->grid, at->at) : grid_skip_taken(&w->grid, at->at));
        w->text.cell_start = at->leaving ? 0 : w->text.out->len;
        w->text.space = !at->leaving;
        w->text.ends_line = false;
    }
}

static void visit(writer *w, walk *at)
{
    GumboTag tag = node_tag(at->at);
    if (tag == TEXT_NODE) {
        emit_text(&w->text, node_text(at->at));
    } else if ((at->skip = node_is_formula(at->at))) {
        add_formula(w, at->at);
    } else if (tag_is_code(tag)) {
        at->skip = !at->leaving && emit_code(&w->text, w->outline, at->at, &w->scratch);
    } else if (tag_is_heading(tag) && is_title_of_note(at->at)) {
        mark_title_of_note(w, at);
    } else if (tag_is_heading(tag)) {
        mark_heading(w, at);
    } else if (tag == GUMBO_TAG_A) {
        mark_link(w, at);
    } else if (tag == GUMBO_TAG_B || tag == GUMBO_TAG_STRONG) {
        mark_inline(w, at, &w->strong, "**");
    } else if (tag == GUMBO_TAG_I || tag == GUMBO_TAG_EM) {
        mark_inline(w, at, &w->emphasis, "*");
    } else if (node_is_struck(at->at)) {
        mark_inline(w, at, &w->struck, "~~");
        w->text.space |=
            at->leaving && is_followed_by_content(at->at) && !span_ends(buf_span(w->text.out), "~~");
    } else if (node_is_raised_or_lowered(at->at)) {
        emit_text(&w->text, superscript_sign(at));
    } else if (tag == GUMBO_TAG_LI || tag == GUMBO_TAG_BLOCKQUOTE) {
        mark_container(w, at);
    } else if (tag == GUMBO_TAG_TABLE || tag == GUMBO_TAG_TR || tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) {
        mark_table_part(w, at, tag);
    } else if (tag == GUMBO_TAG_IMG && !at->leaving) {
        add_image(w, at->at);
    } else if (is_list(at->at)) {
        mark_list(&w->text, at);
    } else if (tag == GUMBO_TAG_BR) {
        emit_break(&w->text, 1);
        w->text.ends_line |= !emitter_is_one_line(&w->text);
    } else {
        emit_break(&w->text, node_breaks(at->at) ? 2 : 0);
    }
}

static bool is_edge_of_block(node *n)
{
    return node_breaks(n) || n->tag == GUMBO_TAG_TD || n->tag == GUMBO_TAG_TH;
}

/* What sprawls ends at the edge of a block. If it has had no text yet, it begins again beyond that edge. */
static void cross_edge(writer *w, walk *at)
{
    unbreakable link = w->link, heading = w->heading;
    bool link_waits = link.element && !close_link(w);
    bool heading_waits = heading.sprawls && !close_heading(w) && heading.element != at->at;
    visit(w, at);
    if (heading_waits && !w->heading.element && !w->table)
        open_heading(w, heading);
    if (link_waits)
        open_link(w, link);
}

bool write_markdown(const outline *o, size_t most_bytes, buf *out, buf *headings)
{
    writer w = {.outline = o, .text = {out}, .headings = headings};
    for (walk at = walk_from(o->root); out->len <= most_bytes && walk_next(&at);)
        if (!at.leaving && (at.skip = outline_omits(o, at.at)))
            w.text.space |= at.at->flags & NODE_NOT_KEPT;
        else if (is_sprawling(&w) && is_edge_of_block(at.at))
            cross_edge(&w, &at);
        else
            visit(&w, &at);
    buf_free(&w.text.openers);
    buf_free(&w.scratch);
    buf_free(&w.value);
    return out->len <= most_bytes;
}

void write_markdown_verbatim(span text, buf *out)
{
    emit_listing(&(emitter){out}, text, SPAN(""));
}
