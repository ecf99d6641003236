#include "extract/fit.h"

#include "parser/formats.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#define MOST_NUMBER 1000000
#define MOST_TEASER_BYTES 600

static uint64_t number_attribute(node *n, const char *name, uint64_t fallback, uint64_t most)
{
    uint64_t number;
    return span_to_number(node_attribute(n, name), &number) ? MIN(number, most) : fallback;
}

size_t grid_skip_taken(grid *g, node *cell)
{
    node *group = node_parent(node_parent(cell));
    if (group != g->group) /* No cell reaches beyond its own. */
        *g = (grid){g->row, g->column, group};
    size_t start = g->column;
    while (g->column < MOST_COLUMNS && g->taken_until[g->column] > g->row)
        g->column++;
    return g->column - start;
}

size_t grid_place(grid *g, node *cell)
{
    size_t width = MAX(number_attribute(cell, "colspan", 1, MOST_COLUMNS), 1),
           height = number_attribute(cell, "rowspan", 1, MOST_NUMBER);
    for (size_t i = 0; i < width; i++, g->column++)
        if (g->column < MOST_COLUMNS)
            g->taken_until[g->column] = height ? g->row + height : SIZE_MAX;
    return width;
}

void grid_end_row(grid *g)
{
    g->row++;
    g->column = 0;
}

bool is_title_of_note(node *heading)
{
    node *box = node_parent(heading);
    return heading - box <= 2 && box->tag != GUMBO_TAG_SECTION && heading->tag != GUMBO_TAG_H1 &&
           (span_among(node_attribute(box, "role"), "note alert") ||
            node_has_class(box, "note tip warning caution important danger hint attention admonition callout "
                                "alert notecard"));
}

size_t count_columns(const outline *o, node *table)
{
    size_t most = 0, headers = 0;
    bool has_page_parts = false;
    grid g = {0};
    for (walk w = walk_from(table); walk_next(&w);) {
        w.skip = !w.leaving && outline_omits(o, w.at);
        GumboTag kind = w.at == table || w.skip ? TEXT_NODE : node_tag(w.at);
        if (kind == GUMBO_TAG_TABLE || kind == GUMBO_TAG_H1)
            return 0;
        headers += kind == GUMBO_TAG_TH && w.leaving;
        has_page_parts |= kind == GUMBO_TAG_PRE ||
                          ((kind == GUMBO_TAG_H2 || kind == GUMBO_TAG_H3) && !is_title_of_note(w.at));
        if (w.leaving && kind == GUMBO_TAG_TR)
            grid_end_row(&g);
        if (w.leaving && (kind == GUMBO_TAG_TD || kind == GUMBO_TAG_TH)) {
            grid_skip_taken(&g, w.at);
            grid_place(&g, w.at);
            most = MAX(most, g.column);
        }
    }
    bool is_layout = span_is(node_attribute(table, "role"), "presentation") || (!headers && most < 2) ||
                     (headers < 2 && has_page_parts); /* One <th> may be a banner. */
    return g.row >= 2 && most <= MOST_COLUMNS && !is_layout ? most : 0;
}

/* A teaser is often one link around a title and a summary, and reads best as one. */
bool sprawls(const outline *o, node *element)
{
    size_t bytes = 0, blocks = 0;
    bool has_lines = false, is_title = element->tag != GUMBO_TAG_A;
    for (node *n = element + 1; n < node_end(element); n = outline_omits(o, n) ? node_end(n) : n + 1) {
        if (outline_omits(o, n))
            continue;
        bytes += span_trim(node_text(n)).len;
        has_lines |= node_breaks(n) > 0;
        blocks += node_breaks(n) == 2 || n->tag == GUMBO_TAG_LI;
        is_title |= n->tag == GUMBO_TAG_H1;
        if (n->tag == GUMBO_TAG_PRE || n->tag == GUMBO_TAG_TABLE || (is_title && blocks > 1) ||
            (has_lines && bytes > MOST_TEASER_BYTES))
            return true;
    }
    return false;
}

/* A space, for an empty text. */
static UChar32 edge_of(span text, bool is_last)
{
    const uint8_t *bytes =
        (const uint8_t *)(is_last ? span_after(text, text.len - MIN(text.len, 4)) : text).ptr;
    int32_t len = (int32_t)MIN(text.len, 4), at = is_last ? len : 0;
    UChar32 c = ' ';
    if (len && is_last)
        U8_PREV(bytes, 0, at, c);
    else if (len)
        U8_NEXT(bytes, at, len, c);
    return c;
}

/* What a text within an element shows to a marker. Within another element, it is that one's own marker. */
static UChar32 inner_edge(node *element, node *text, bool is_last)
{
    bool is_spaced = is_space(node_text(text).ptr[is_last ? node_text(text).len - 1 : 0]);
    UChar32 c = edge_of(span_trim(node_text(text)), is_last);
    if (u_isUWhiteSpace(c))
        return c;
    return is_spaced ? 'a' : node_parent(text) == element ? c : '[';
}

/* CommonMark's rule: a marker may not touch white space within, nor punctuation within and a word without. */
static bool flanks(UChar32 within, UChar32 without)
{
    bool is_punctuation = without < 0x80 ? !is_alnum((char)without) : u_ispunct(without);
    return !u_isUWhiteSpace(within) && (u_isalnum(within) || u_isUWhiteSpace(without) || is_punctuation);
}

bool can_be_marked(node *element, span before, bool is_one_line)
{
    node *first = NULL, *last = NULL, *next = node_next_sibling(element);
    for (walk w = walk_from(element); walk_next(&w);) {
        if (node_breaks(w.at) && w.at != element && !is_one_line) /* Markers cannot span paragraphs. */
            return false;
        last = span_trim(node_text(w.at)).len ? w.at : last;
        first = first ? first : last;
    }
    span after = !next || node_breaks(next) ? SPAN("") : node_first_text(next);
    return first && !span_ends(before, "*") && !span_ends(before, "~") &&
           flanks(inner_edge(element, first, false), edge_of(before, true)) &&
           flanks(inner_edge(element, last, true), edge_of(after, false));
}

/* Items are numbered in order, so each goes on from the one before. */
unsigned list_item_number(numbering *state, node *item)
{
    node *list = node_parent(item);
    if (state->list != list) {
        uint64_t count = 0;
        *state = (numbering){list, .is_reversed = node_attribute(list, "reversed").ptr};
        EACH_CHILD(list, child)
        count += child->tag == GUMBO_TAG_LI;
        state->next = number_attribute(list, "start", state->is_reversed ? count : 1, MOST_NUMBER);
    }
    uint64_t number = number_attribute(item, "value", state->next, MOST_NUMBER);
    state->next = state->is_reversed ? MAX(number, 1) - 1 : number + 1;
    return (unsigned)number;
}

bool is_followed_by_content(node *n)
{
    do
        n = node_next_sibling(n);
    while (n && !node_is_element(n) && !span_trim(node_text(n)).len);
    return n && node_tag(n) != GUMBO_TAG_LI;
}

span code_language(node *pre)
{
    node *n = node_find(pre, GUMBO_TAG_CODE);
    n = n ? n : pre;
    for (int level = 0; n && level < 4; level++, n = node_parent(n)) {
        for (span classes = node_attribute(n, "class"), name; (name = span_word(&classes)).len;) {
            bool is_language = span_among(span_cut(&name, '-'), "language lang highlight");
            for (size_t i = 0; i < name.len; i++)
                is_language &= is_alnum(name.ptr[i]) || strchr("+#-", name.ptr[i]);
            if (is_language && name.len && !span_among(name, "default none"))
                return name;
        }
    }
    return SPAN("");
}

bool is_decoration(node *image)
{
    span alt = node_attribute(image, "alt");
    if (alt.ptr)
        return !span_trim(alt).len;
    return span_among(node_attribute(image, "role"), "presentation none") ||
           span_is(node_attribute(image, "aria-hidden"), "true") ||
           span_among(node_attribute(image, "width"), "0 1 0px 1px") ||
           span_among(node_attribute(image, "height"), "0 1 0px 1px");
}

span image_source(node *image, buf *room)
{
    span source = {0};
    for (span names = SPAN(LAZY_SOURCES " src");
         names.len && (!span_has(source, '.') || span_begins(source, "data:"));) {
        char name[32];
        span_store(span_cut(&names, ' '), name, sizeof name);
        source = span_trim(node_value(image, name, room));
    }
    if (source.len && !span_begins(source, "data:"))
        return source;
    span list = node_value(image, node_attribute(image, "data-srcset").len ? "data-srcset" : "srcset", room);
    return span_word(&list);
}

static span anchor_of(node *n, buf *room)
{
    return node_value(n, n->tag == GUMBO_TAG_A && !node_attribute(n, "id").len ? "name" : "id", room);
}

span heading_anchor(node *heading, buf *room)
{
    enum { MOST_NODES_BEFORE = 12 };
    span anchor = SPAN("");
    for (node *n = heading; !anchor.len && n < node_end(heading); n++)
        anchor = anchor_of(n, room);
    for (node *n = heading;
         !anchor.len && n->up && heading - n < MOST_NODES_BEFORE && !span_trim(node_text(n - 1)).len; n--)
        anchor = node_end(n - 1) > heading || n[-1].tag == GUMBO_TAG_A || n[-1].tag == GUMBO_TAG_SPAN
                     ? anchor_of(n - 1, room)
                     : anchor;
    return anchor;
}
