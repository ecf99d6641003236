#include "extract/markdown.h"

#include "base/digest.h"
#include "base/wire.h"
#include "extract/fit.h"
#include "extract/formulas.h"
#include "extract/text.h"

#include <stdio.h>

#define MOST_NESTING 16

typedef struct {
    node *element;
    char marker[16]; /* For the first line: "- ", "3. " or "> ". */
    bool begun;
} container;

typedef struct {
    const outline *outline;
    buf *out, *headings;
    int breaks;    /* Owed before the next text. */
    bool space;    /* The same, where no break is. */
    bool at_start; /* Of a line, where more characters have a meaning. */
    buf openers;   /* Owed too: "**", "[" or "## ". An element with no text leaves no trace. */
    container containers[MOST_NESTING];
    size_t depth;
    /* The open element of each kind. Within a link, a heading or a cell, nothing breaks the line. */
    node *link, *heading, *strong, *emphasis, *struck, *table, *cell;
    size_t code_end; /* Where the last span of code with single backticks ended. */
    size_t columns;
    grid grid;
    numbering numberings[MOST_NESTING];
    uint64_t last_image; /* A hash of its URL, and of where it ended. */
    buf scratch, value;
} writer;

static void add_prefix(writer *w, bool for_blank_line)
{
    for (container *c = w->containers; c < w->containers + w->depth; c++) {
        if (for_blank_line && !c->begun)
            break;
        if (!c->begun || c->marker[0] == '>')
            buf_add_text(w->out, c->marker);
        else
            buf_printf(w->out, "%*s", (int)strlen(c->marker), "");
        c->begun = true;
    }
    while (for_blank_line && w->out->ptr[w->out->len - 1] == ' ')
        w->out->len--;
}

/* Pays what is owed, just before something is written. */
static void settle(writer *w)
{
    w->at_start = w->breaks || !w->out->len;
    for (int i = 0; w->out->len && i < w->breaks; i++) {
        if (i)
            add_prefix(w, true);
        buf_add_char(w->out, '\n');
    }
    if (w->at_start)
        add_prefix(w, false);
    else if (w->space && w->out->ptr[w->out->len - 1] != ' ')
        buf_add_char(w->out, ' ');
    buf_add(w->out, buf_span(&w->openers));
    w->openers.len = 0;
    w->breaks = 0;
    w->space = false;
}

static bool is_one_line(const writer *w)
{
    return w->link || w->heading || w->cell;
}

static void add_break(writer *w, int breaks)
{
    if (is_one_line(w))
        w->space |= breaks > 0;
    else
        w->breaks = MAX(w->breaks, breaks);
}

static bool needs_escape(const writer *w, span word, size_t i)
{
    char c = word.ptr[i];
    if (c == '_') /* Within a word it means nothing, and names are full of it. */
        return !i || i + 1 == word.len || !is_alnum(word.ptr[i - 1]) || !is_alnum(word.ptr[i + 1]);
    if (c == '&')
        return span_has(span_first(span_after(word, i), 12), ';');
    if (c == '.' || c == ')')
        return w->at_start && i + 1 == word.len && i < 10 && span_is_digits(span_first(word, i));
    return strchr("\\`*[]<|~", c) || (!i && w->at_start && strchr("#>-+=", c));
}

/* TeX stays as it is, but for what a reader of Markdown that knows no TeX would take for HTML, a link or a
 * cell. */
static void add_tex(writer *w, span tex)
{
    settle(w);
    for (size_t i = 0; i < tex.len; i++) {
        char c = is_space(tex.ptr[i]) ? ' ' : tex.ptr[i], next = i + 1 < tex.len ? tex.ptr[i + 1] : ' ';
        if ((c == '|' && w->cell) || c == '`')
            buf_add_char(w->out, '\\');
        buf_add_char(w->out, c);
        if ((c == '<' && !is_space(next) && next != '=') || (c == ']' && (next == '(' || next == ':')))
            buf_add_char(w->out, ' ');
    }
}

static size_t add_word(writer *w, span text)
{
    size_t len = 0, tex = 0;
    unsigned char is_special = 0;
    for (; len < text.len && !is_space(text.ptr[len]); len++) {
        char c = text.ptr[len];
        if ((c == '$' || c == '\\') && (tex = formula_length(span_after(text, len))))
            break;
        is_special |= !is_alnum(c);
    }
    if (!len && tex) {
        add_tex(w, span_first(text, tex));
        return tex;
    }
    settle(w);
    char *to = buf_room(w->out, 2 * len);
    for (size_t i = 0; i < len; i++) {
        if (is_special && !is_alnum(text.ptr[i]) && needs_escape(w, span_first(text, len), i))
            *to++ = '\\';
        *to++ = text.ptr[i];
    }
    w->out->len = (size_t)(to - w->out->ptr);
    return len;
}

/* The whole words at the start that need no escape within a line, with one space before each. */
static size_t plain_length(span text)
{
    static const bool is_plain[256] = {[' ' ... '#'] = true,  ['%'] = true,         ['\'' ... ')'] = true,
                                       ['+' ... ';'] = true,  ['=' ... 'Z'] = true, ['a' ... 'z'] = true,
                                       [0x80 ... 0xff] = true};
    size_t len = 0;
    for (char last = 0;
         len < text.len && is_plain[(uint8_t)text.ptr[len]] && (last != ' ') | (text.ptr[len] != ' ');)
        last = text.ptr[len++];
    while (len && ((len < text.len && !is_space(text.ptr[len])) || text.ptr[len - 1] == ' '))
        len--;
    return len;
}

static void add_text(writer *w, span text)
{
    while (text.len) {
        span rest = span_trim_start(text);
        w->space |= rest.len < text.len;
        if (!rest.len)
            return;
        text = span_after(rest, add_word(w, rest));
        span plain = span_first(text, text.len && text.ptr[0] == ' ' ? plain_length(text) : 0);
        buf_add(w->out, plain);
        text = span_after(text, plain.len);
    }
}

static void add_formula(writer *w, node *formula)
{
    w->scratch.len = 0;
    formula_write(formula, &w->scratch);
    bool stands_alone = span_begins(buf_span(&w->scratch), "$$");
    add_break(w, stands_alone ? 2 : 0);
    if (w->scratch.len)
        add_tex(w, buf_span(&w->scratch));
    add_break(w, stands_alone ? 2 : 0);
}

/* False if nothing was written since the opener, which is then taken back. */
static bool close_inline(writer *w, const char *opener)
{
    if (!span_ends(buf_span(&w->openers), opener))
        return true;
    w->openers.len -= strlen(opener);
    return false;
}

static void mark_inline(writer *w, const walk *at, node **open, const char *marker)
{
    span before = w->space || w->breaks || w->openers.len ? SPAN("") : buf_span(w->out);
    if (!at->leaving && !*open && can_be_marked(at->at, before, is_one_line(w))) {
        *open = at->at;
        buf_add_text(&w->openers, marker);
    } else if (at->leaving && *open == at->at) {
        *open = NULL;
        if (close_inline(w, marker))
            buf_add_text(w->out, marker);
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

static void add_destination(writer *w)
{
    buf_add_text(w->out, "](");
    BUF_EACH (w->scratch, const unsigned char, c) {
        if (*c <= ' ' || *c >= 0x7f || strchr("()<>\\|`\"", *c))
            buf_add_percent(w->out, *c);
        else
            buf_add_char(w->out, (char)*c);
    }
    buf_add_char(w->out, ')');
}

static void mark_link(writer *w, const walk *at)
{
    if (!at->leaving && !w->link && !w->outline->omits_links && resolve(w, at->at)) {
        /* After a "!" the link would be read as an image. */
        if (!w->space && !w->breaks && span_ends(buf_span(w->out), "!")) {
            w->out->len--;
            buf_add_text(w->out, "\\!");
        }
        w->link = at->at;
        buf_add_char(&w->openers, '[');
    } else if (at->leaving && w->link == at->at) {
        w->link = NULL;
        if (close_inline(w, "[") && resolve(w, at->at))
            add_destination(w);
    }
}

/* One that is loaded late often stands a second time, in a <noscript>. */
static void add_image(writer *w, node *image)
{
    if (!span_trim(node_attribute(image, "alt")).len || !resolve(w, image) ||
        hash_of(buf_span(&w->scratch), w->out->len) == w->last_image)
        return;
    buf_add_text(&w->openers, w->outline->omits_links ? "" : "![");
    add_text(w, span_trim(node_value(image, "alt", &w->value)));
    if (!w->outline->omits_links && close_inline(w, "!["))
        add_destination(w);
    w->last_image = hash_of(buf_span(&w->scratch), w->out->len);
}

static void note_heading(writer *w, node *heading)
{
    w->scratch.len = 0;
    write_line(w->outline, heading, &w->scratch);
    span title = buf_span(&w->scratch);
    wire_put_span(w->headings,
                  span_trim(span_first(title, title.len - (span_ends(title, "¶") ? strlen("¶") : 0))));
    wire_put_span(w->headings, heading_anchor(heading, &w->value));
}

static void mark_heading(writer *w, const walk *at, int level)
{
    const char *opener = &"###### "[6 - level];
    if (at->leaving && w->heading == at->at) {
        if (close_inline(w, opener) && w->headings && !w->depth)
            note_heading(w, at->at);
        w->heading = NULL;
    }
    add_break(w, 2);
    if (!at->leaving && !is_one_line(w)) {
        w->heading = at->at;
        buf_add_text(&w->openers, opener);
    }
}

static void mark_title_of_note(writer *w, const walk *at)
{
    add_break(w, at->leaving ? 0 : 2);
    mark_inline(w, at, &w->strong, "**");
    add_break(w, 2 * at->leaving);
}

static int longest_backticks(span text)
{
    int longest = 0, run = 0;
    for (size_t i = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

/* Puts an element's text, as it is, in the scratch. */
static span gather_code(writer *w, node *element)
{
    w->scratch.len = 0;
    for (walk inner = walk_from(element); walk_next(&inner);) {
        inner.skip = !inner.leaving && outline_omits(w->outline, inner.at);
        bool ends_line = inner.leaving && inner.at != element && node_breaks(inner.at) &&
                         (node_tag(inner.at) == GUMBO_TAG_BR || !span_ends(buf_span(&w->scratch), "\n"));
        buf_add(&w->scratch, ends_line ? SPAN("\n") : node_text(inner.at));
    }
    return buf_span(&w->scratch);
}

static void add_backticks(writer *w, int count)
{
    while (count--)
        buf_add_char(w->out, '`');
}

static void add_inline_code(writer *w, node *element)
{
    span code = gather_code(w, element);
    int ticks = longest_backticks(code) + 1;
    w->space |= code.len && is_space(code.ptr[0]);
    if (!span_trim(code).len)
        return;
    /* Two spans that touch would read as one with backticks inside. So they become one, or are parted. */
    bool touches = span_ends(buf_span(w->out), "`") && !w->openers.len && !w->space && !w->breaks;
    bool joins = touches && ticks == 1 && w->code_end == w->out->len;
    w->space |= touches && !joins;
    w->out->len -= joins;
    settle(w);
    add_backticks(w, ticks - joins);
    buf_add_text(w->out, ticks > 1 ? " " : "");
    buf line = {0};
    buf_add_collapsed(&line, code);
    BUF_EACH (line, const char, c)
        buf_add(w->out, *c == '|' && w->cell ? SPAN("\\|") : (span){c, 1});
    buf_free(&line);
    buf_add_text(w->out, ticks > 1 ? " " : "");
    add_backticks(w, ticks);
    w->code_end = ticks == 1 ? w->out->len : 0;
    w->space = is_space(code.ptr[code.len - 1]);
}

static void add_code_block(writer *w, span code, span language)
{
    int ticks = MAX(longest_backticks(code) + 1, 3);
    if (!span_trim(code).len)
        return;
    code.len = (size_t)(span_end(span_trim(code)) - code.ptr);
    add_break(w, 2);
    settle(w);
    add_backticks(w, ticks);
    buf_add(w->out, language);
    for (bool closed = false; !closed;) {
        closed = !code.len;
        w->breaks = 1;
        settle(w);
        buf_add(w->out, span_line(&code));
    }
    add_backticks(w, ticks);
    add_break(w, 2);
}

static void mark_container(writer *w, const walk *at)
{
    node *n = at->at;
    add_break(w, node_breaks(n));
    if (at->leaving) {
        w->depth -= w->depth && w->containers[w->depth - 1].element == n;
        return;
    }
    if (is_one_line(w) || w->depth == MOST_NESTING)
        return;
    container *c = &w->containers[w->depth++];
    bool is_quote = node_tag(n) == GUMBO_TAG_BLOCKQUOTE,
         is_numbered = !is_quote && node_tag(node_parent(n)) == GUMBO_TAG_OL;
    *c = (container){.element = n, .marker = {is_quote ? '>' : '-', ' '}};
    if (is_numbered)
        snprintf(c->marker, sizeof c->marker, "%u. ", list_item_number(&w->numberings[w->depth - 1], n));
}

static void end_cells(writer *w, size_t count)
{
    while (count--)
        buf_add_text(w->out, " |");
}

static void end_row(writer *w)
{
    end_cells(w, w->columns - MIN(w->grid.column, w->columns));
    grid_end_row(&w->grid);
    w->breaks = 1;
    if (w->grid.row > 1)
        return;
    settle(w);
    buf_add_char(w->out, '|');
    for (size_t i = 0; i < w->columns; i++)
        buf_add_text(w->out, " --- |");
    w->breaks = 1;
}

static void mark_table_part(writer *w, const walk *at, GumboTag tag)
{
    if (tag == GUMBO_TAG_TABLE) {
        add_break(w, 2);
        w->grid = (grid){0};
        w->columns = at->leaving || is_one_line(w) ? 0 : count_columns(w->outline, at->at);
        w->table = w->columns ? at->at : NULL;
    } else if (!w->table) {
        add_break(w, 2);
    } else if (tag == GUMBO_TAG_TR && at->leaving) {
        end_row(w);
    } else if (tag == GUMBO_TAG_TR) {
        settle(w);
        buf_add_char(w->out, '|');
    } else {
        w->cell = at->leaving ? NULL : at->at;
        w->space = !at->leaving;
        end_cells(w, at->leaving ? grid_place(&w->grid, at->at) : grid_skip_taken(&w->grid));
    }
}

static void visit(writer *w, walk *at)
{
    GumboTag tag = node_tag(at->at);
    if (tag == TEXT_NODE) {
        add_text(w, node_text(at->at));
    } else if ((at->skip = node_is_formula(at->at))) {
        add_formula(w, at->at);
    } else if (tag == GUMBO_TAG_PRE && !is_one_line(w)) {
        add_code_block(w, gather_code(w, at->at), code_language(at->at));
        at->skip = true;
    } else if (tag == GUMBO_TAG_PRE || tag == GUMBO_TAG_CODE || tag == GUMBO_TAG_KBD ||
               tag == GUMBO_TAG_SAMP || tag == GUMBO_TAG_TT) {
        /* Code that holds a link or a block gives way to it. */
        at->skip = !at->leaving && (tag == GUMBO_TAG_PRE ||
                                    (!node_find(at->at, GUMBO_TAG_A) && !node_find(at->at, GUMBO_TAG_PRE)));
        if (at->skip)
            add_inline_code(w, at->at);
    } else if (tag_is_heading(tag) && is_title_of_note(at->at)) {
        mark_title_of_note(w, at);
    } else if (tag_is_heading(tag)) {
        mark_heading(w, at, (int)(tag - GUMBO_TAG_H1) + 1);
    } else if (tag == GUMBO_TAG_A) {
        mark_link(w, at);
    } else if (tag == GUMBO_TAG_B || tag == GUMBO_TAG_STRONG) {
        mark_inline(w, at, &w->strong, "**");
    } else if (tag == GUMBO_TAG_I || tag == GUMBO_TAG_EM) {
        mark_inline(w, at, &w->emphasis, "*");
    } else if (node_is_struck(at->at)) {
        mark_inline(w, at, &w->struck, "~~");
        w->space |= at->leaving && is_followed_by_content(at->at) && !span_ends(buf_span(w->out), "~~");
    } else if (!at->leaving && node_is_exponent(at->at)) {
        add_text(w, SPAN("^"));
    } else if (tag == GUMBO_TAG_LI || tag == GUMBO_TAG_BLOCKQUOTE) {
        mark_container(w, at);
    } else if (tag == GUMBO_TAG_TABLE || tag == GUMBO_TAG_TR || tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) {
        mark_table_part(w, at, tag);
    } else if (tag == GUMBO_TAG_IMG && !at->leaving) {
        add_image(w, at->at);
    } else if (tag == GUMBO_TAG_BR || ((tag == GUMBO_TAG_UL || tag == GUMBO_TAG_OL) && w->depth)) {
        /* Without a blank line, what follows a list would go on with its last item. */
        add_break(w, 1 + (at->leaving && tag != GUMBO_TAG_BR && is_followed_by_content(at->at)));
    } else {
        add_break(w, node_breaks(at->at) ? 2 : 0);
    }
}

bool write_markdown(const outline *o, size_t most_bytes, buf *out, buf *headings)
{
    writer w = {.outline = o, .out = out, .headings = headings};
    for (walk at = walk_from(o->root); out->len <= most_bytes && walk_next(&at);)
        if (at.leaving || !(at.skip = outline_omits(o, at.at)))
            visit(&w, &at);
        else
            w.space |= at.at->flags & NODE_NOT_KEPT;
    buf_free(&w.openers);
    buf_free(&w.scratch);
    buf_free(&w.value);
    return out->len <= most_bytes;
}

void write_markdown_verbatim(span text, buf *out)
{
    add_code_block(&(writer){.out = out}, text, SPAN(""));
}
