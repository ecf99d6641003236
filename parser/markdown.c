/* A page as CommonMark, with GitHub's tables. Text from the page is escaped, so that it stays text. */
#include "parser/tree.h"

#include <stdio.h>

#define MOST_NESTING 16
#define MOST_COLUMNS 64

typedef struct {
    node *element;
    char marker[16]; /* For the first line: "- ", "3. " or "> ". */
    bool begun;
} container;

typedef struct {
    const outline *outline;
    buf *out;
    int breaks;    /* Owed before the next text. */
    bool space;    /* The same, where no break is. */
    bool at_start; /* Of a line, where more characters have a meaning. */
    buf openers;   /* Owed too: "**", "[" or "## ". An element with no text leaves no trace. */
    container containers[MOST_NESTING];
    size_t depth;
    /* The open element of each kind. Within a link, a heading or a cell, nothing breaks the line. */
    node *link, *heading, *strong, *emphasis, *table, *cell;
    size_t columns, column, row;
    buf scratch;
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

static void add_text(writer *w, span text)
{
    while (text.len) {
        size_t len = 0;
        while (len < text.len && !is_space(text.ptr[len]))
            len++;
        if (len)
            settle(w);
        char *to = buf_room(w->out, 2 * len);
        for (size_t i = 0; i < len; i++) {
            if (!is_alnum(text.ptr[i]) && needs_escape(w, span_first(text, len), i))
                *to++ = '\\';
            *to++ = text.ptr[i];
        }
        w->out->len = (size_t)(to - w->out->ptr);
        w->space |= len < text.len;
        text = span_after(text, len + 1);
    }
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
    /* Markers cannot span paragraphs, so an element that holds any gets none. */
    bool holds_blocks = false;
    for (walk inner = walk_from(at->at); !at->leaving && !*open && !holds_blocks && walk_next(&inner);)
        holds_blocks = node_breaks(inner.at) && !is_one_line(w);
    if (!at->leaving && !*open && !holds_blocks) {
        *open = at->at;
        buf_add_text(&w->openers, marker);
    } else if (at->leaving && *open == at->at) {
        *open = NULL;
        if (close_inline(w, marker))
            buf_add_text(w->out, marker);
    }
}

static bool resolve(writer *w, node *n, const char *attribute)
{
    w->scratch.len = 0;
    span reference = span_trim(node_attribute(n, attribute));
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
    if (!at->leaving && !w->link && resolve(w, at->at, "href")) {
        /* After a "!" the link would be read as an image. */
        if (!w->space && !w->breaks && span_ends(buf_span(w->out), "!")) {
            w->out->len--;
            buf_add_text(w->out, "\\!");
        }
        w->link = at->at;
        buf_add_char(&w->openers, '[');
    } else if (at->leaving && w->link == at->at) {
        w->link = NULL;
        if (close_inline(w, "[") && resolve(w, at->at, "href"))
            add_destination(w);
    }
}

static void add_image(writer *w, node *image)
{
    span alt = span_trim(node_attribute(image, "alt"));
    if (!alt.len || !resolve(w, image, "src"))
        return;
    buf_add_text(&w->openers, "![");
    add_text(w, alt);
    add_destination(w);
}

static void mark_heading(writer *w, const walk *at, int level)
{
    const char *opener = &"###### "[6 - level];
    if (at->leaving && w->heading == at->at) {
        close_inline(w, opener);
        w->heading = NULL;
    }
    add_break(w, 2);
    if (!at->leaving && !is_one_line(w)) {
        w->heading = at->at;
        buf_add_text(&w->openers, opener);
    }
}

/* Puts an element's text, as it is, in the scratch. Gives the longest run of backticks in it. */
static int gather_code(writer *w, node *element)
{
    w->scratch.len = 0;
    for (walk inner = walk_from(element); walk_next(&inner);) {
        inner.skip = !inner.leaving && outline_omits(w->outline, inner.at);
        bool ends_line = inner.leaving && inner.at != element && node_breaks(inner.at) &&
                         (node_tag(inner.at) == GUMBO_TAG_BR || !span_ends(buf_span(&w->scratch), "\n"));
        buf_add(&w->scratch, ends_line ? SPAN("\n") : node_text(inner.at));
    }
    int longest = 0, run = 0;
    BUF_EACH (w->scratch, const char, c) {
        run = *c == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

static void add_backticks(writer *w, int count)
{
    while (count--)
        buf_add_char(w->out, '`');
}

static void add_inline_code(writer *w, node *element)
{
    int ticks = gather_code(w, element) + 1;
    span code = buf_span(&w->scratch);
    w->space |= code.len && is_space(code.ptr[0]);
    if (!span_trim(code).len)
        return;
    /* Two spans that touch would read as one with backticks inside. */
    w->space |= span_ends(buf_span(w->out), "`") && !w->openers.len;
    settle(w);
    add_backticks(w, ticks);
    buf_add_text(w->out, ticks > 1 ? " " : "");
    buf line = {0};
    buf_add_collapsed(&line, code);
    BUF_EACH (line, const char, c)
        buf_add(w->out, *c == '|' && w->cell ? SPAN("\\|") : (span){c, 1});
    buf_free(&line);
    buf_add_text(w->out, ticks > 1 ? " " : "");
    add_backticks(w, ticks);
    w->space = is_space(code.ptr[code.len - 1]);
}

/* From a class such as "language-c" on the <code>, the <pre> or the two elements around it. */
static span code_language(node *pre)
{
    node *n = node_find(pre, GUMBO_TAG_CODE);
    n = n ? n : pre;
    for (int level = 0; n && level < 4; level++, n = n->parent) {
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

static void add_code_block(writer *w, node *pre)
{
    int ticks = MAX(gather_code(w, pre) + 1, 3);
    span code = buf_span(&w->scratch);
    if (!span_trim(code).len)
        return;
    code.len = (size_t)(span_end(span_trim(code)) - code.ptr);
    add_break(w, 2);
    settle(w);
    add_backticks(w, ticks);
    buf_add(w->out, code_language(pre));
    for (bool closed = false; !closed;) {
        closed = !code.len;
        w->breaks = 1;
        settle(w);
        buf_add(w->out, span_line(&code));
    }
    add_backticks(w, ticks);
    add_break(w, 2);
}

static uint64_t number_attribute(node *n, const char *name, uint64_t fallback, uint64_t most)
{
    uint64_t number;
    return span_to_number(node_attribute(n, name), &number) ? MIN(number, most) : fallback;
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
         is_numbered = !is_quote && node_tag(n->parent) == GUMBO_TAG_OL;
    *c = (container){.element = n, .marker = {is_quote ? '>' : '-', ' '}};
    if (is_numbered) {
        uint64_t number = number_attribute(n->parent, "start", 1, 1000000);
        /* Counting is quadratic, so a very long list repeats a number, which Markdown allows. */
        for (size_t i = 0; i < MIN(n->index_within_parent, 4000); i++)
            number += node_tag(n->parent->v.element.children.data[i]) == GUMBO_TAG_LI;
        snprintf(c->marker, sizeof c->marker, "%u. ", (unsigned)number);
    }
}

static size_t span_of_cell(node *cell)
{
    return MAX(number_attribute(cell, "colspan", 1, MOST_COLUMNS), 1);
}

/* 0 for a table that only lays out a page. */
static size_t count_columns(node *table)
{
    size_t most = 0, cells = 0, rows = 0;
    for (walk w = walk_from(table); walk_next(&w);) {
        GumboTag tag = node_tag(w.at);
        if (w.leaving || w.at == table)
            continue;
        if (tag == GUMBO_TAG_TABLE || (tag >= GUMBO_TAG_H1 && tag <= GUMBO_TAG_H3))
            return 0;
        rows += tag == GUMBO_TAG_TR;
        cells = tag == GUMBO_TAG_TR
                    ? 0
                    : cells + (tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH ? span_of_cell(w.at) : 0);
        most = MAX(most, cells);
    }
    return rows >= 2 && most >= 2 && most <= MOST_COLUMNS &&
                   !span_is(node_attribute(table, "role"), "presentation")
               ? most
               : 0;
}

static void end_row(writer *w)
{
    for (; w->column < w->columns; w->column++)
        buf_add_text(w->out, " |");
    w->breaks = 1;
    if (w->row++)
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
        w->row = 0;
        w->columns = at->leaving || is_one_line(w) ? 0 : count_columns(at->at);
        w->table = w->columns ? at->at : NULL;
    } else if (!w->table) {
        add_break(w, 2);
    } else if (tag == GUMBO_TAG_TR && at->leaving) {
        end_row(w);
    } else if (tag == GUMBO_TAG_TR) {
        settle(w);
        buf_add_char(w->out, '|');
        w->column = 0;
    } else {
        w->cell = at->leaving ? NULL : at->at;
        w->space = !at->leaving;
        for (size_t i = 0; at->leaving && i < span_of_cell(at->at); i++, w->column++)
            buf_add_text(w->out, " |");
    }
}

static void visit(writer *w, walk *at)
{
    GumboTag tag = node_tag(at->at);
    if (tag == GUMBO_TAG_PRE && !is_one_line(w)) {
        add_code_block(w, at->at);
        at->skip = true;
    } else if (tag == GUMBO_TAG_PRE || tag == GUMBO_TAG_CODE || tag == GUMBO_TAG_KBD ||
               tag == GUMBO_TAG_SAMP || tag == GUMBO_TAG_TT) {
        /* Code that holds a link or a block gives way to it. */
        at->skip = !at->leaving && (tag == GUMBO_TAG_PRE ||
                                    (!node_find(at->at, GUMBO_TAG_A) && !node_find(at->at, GUMBO_TAG_PRE)));
        if (at->skip)
            add_inline_code(w, at->at);
    } else if (tag >= GUMBO_TAG_H1 && tag <= GUMBO_TAG_H6) {
        mark_heading(w, at, (int)(tag - GUMBO_TAG_H1) + 1);
    } else if (tag == GUMBO_TAG_A) {
        mark_link(w, at);
    } else if (tag == GUMBO_TAG_B || tag == GUMBO_TAG_STRONG) {
        mark_inline(w, at, &w->strong, "**");
    } else if (tag == GUMBO_TAG_I || tag == GUMBO_TAG_EM) {
        mark_inline(w, at, &w->emphasis, "*");
    } else if (tag == GUMBO_TAG_LI || tag == GUMBO_TAG_BLOCKQUOTE) {
        mark_container(w, at);
    } else if (tag == GUMBO_TAG_TABLE || tag == GUMBO_TAG_TR || tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) {
        mark_table_part(w, at, tag);
    } else if (tag == GUMBO_TAG_IMG && !at->leaving) {
        add_image(w, at->at);
    } else if (tag == GUMBO_TAG_BR || ((tag == GUMBO_TAG_UL || tag == GUMBO_TAG_OL) && w->depth)) {
        add_break(w, 1);
    } else {
        add_break(w, node_breaks(at->at) ? 2 : 0);
        add_text(w, node_text(at->at));
    }
}

void write_markdown(const outline *o, buf *out)
{
    writer w = {.outline = o, .out = out};
    for (walk at = walk_from(o->root); walk_next(&at);)
        if (at.leaving || !(at.skip = outline_omits(o, at.at)))
            visit(&w, &at);
    buf_free(&w.openers);
    buf_free(&w.scratch);
}
