#include "extract/formulas.h"

#define MOST_FORMULA_BYTES 4000
#define MOST_FENCE_BYTES 200 /* Of the attributes of an <mfenced>, which are read again for each child. */

static bool is_copy(node *n)
{
    return node_is_element(n) &&
           (span_is(node_attribute(n, "aria-hidden"), "true") ||
            node_has_class(n,
                           "katex-html MathJax MathJax_Preview MathJax_Display MathJax_SVG MathJax_CHTML"));
}

/* KaTeX, MathJax and Wikipedia put a picture of the formula beside it, or beside its wrapper. */
static void hide_copies(node *formula)
{
    node *wrapper = node_parent(formula), *own = wrapper->size == formula->size + 1 ? wrapper : formula;
    node *next = node_next_sibling(own), *parent = node_parent(own);
    if (formula->tag == GUMBO_TAG_MATH && next && is_copy(next) && !node_find(next, GUMBO_TAG_MATH))
        node_flag(next, NODE_UNSEEN);
    for (int i = 0; parent && i < 2 && own - 1 > parent; i++) {
        for (own--; node_parent(own) != parent;)
            own = node_parent(own);
        if (!is_copy(own) || (own->flags & NODE_UNSEEN) ||
            (formula->tag == GUMBO_TAG_MATH && node_find(own, GUMBO_TAG_MATH)))
            return;
        node_flag(own, NODE_UNSEEN);
    }
}

void formula_tidy(node *n)
{
    if (n->tag == GUMBO_TAG_SCRIPT &&
        (node_tag(node_parent(n)) == GUMBO_TAG_HEAD || !span_begins(node_attribute(n, "type"), "math/tex")))
        return;
    ((struct node *)n)->flags &= (uint8_t)~NODE_UNSEEN;
    hide_copies(n);
}

static span given_tex(node *formula, buf *room)
{
    if (formula->tag == GUMBO_TAG_SCRIPT)
        return node_first_text(formula);
    EACH_DESCENDANT (formula, n)
        if (span_is(node_name(n), "annotation") && span_ends(node_attribute(n, "encoding"), "tex"))
            return node_first_text(n);
    return node_value(formula, "alttext", room);
}

/* What stands before an element of MathML, after its first two children, and after it. */
typedef struct {
    const char *name, *parts[4];
    bool has_base; /* Its first child, to the whole of which the others apply. */
} layout;

static const layout *layout_of(node *n)
{
    static const layout plain = {"", {"", "", "", ""}}, barless = {"", {"{", "\\atop ", "", "}"}};
    static const layout layouts[] = {{"mfrac", {"\\frac{", "}{", "", "}"}},
                                     {"msqrt", {"\\sqrt{", "", "", "}"}},
                                     {"mroot", {"{", "}^{1/", "", "}"}},
                                     {"msup", {"", "^{", "", "}"}, true},
                                     {"msub", {"", "_{", "", "}"}, true},
                                     {"msubsup", {"", "_{", "}^{", "}"}, true},
                                     {"mover", {"", "^{", "", "}"}, true},
                                     {"munder", {"", "_{", "", "}"}, true},
                                     {"munderover", {"", "_{", "}^{", "}"}, true},
                                     {"mtable", {"\\begin{matrix}", "", "", "\\end{matrix}"}},
                                     {"mtr", {"", "", "", "\\\\"}},
                                     {"mtd", {"", "", "", "&"}}};
    if (span_is(node_name(n), "mfrac") &&
        span_among(node_attribute(n, "linethickness"), "0 0px 0pt 0em 0ex 0% 0.0pt"))
        return &barless;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (span_is(node_name(n), layouts[i].name))
            return &layouts[i];
    return &plain;
}

/* 1 for the first element in its parent, 2 for the second, and otherwise 0. */
static size_t rank_of(node *n)
{
    size_t rank = 0;
    EACH_CHILD(node_parent(n), child)
    if ((rank += node_is_element(child)) > 2 || child == n)
        break;
    return rank <= 2 ? rank : 0;
}

static void add_literal(span text, buf *out)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        const char *command = c == '\\' ? "\\backslash " : c == '^' ? "\\hat{}" : c == '~' ? "\\sim " : NULL;
        buf_add_text(out, span_has(SPAN("{}%#&_$"), c) ? "\\" : "");
        buf_add(out, command ? span_of(command) : (span){text.ptr + i, 1});
    }
}

static void add_fence(node *fenced, const char *name, span fallback, buf *out)
{
    buf room = {0};
    span given = node_value(fenced, name, &room);
    add_literal(given.ptr ? given : fallback, out);
    buf_free(&room);
}

/* The separators are taken in turn, and the last is repeated. */
static void add_separator(node *child, buf *out)
{
    buf room = {0};
    node *fenced = node_parent(child);
    span given =
        node_attributes(fenced).len <= MOST_FENCE_BYTES ? node_value(fenced, "separators", &room) : (span){0};
    span rest = given.ptr ? given : SPAN(","), separator = SPAN("");
    for (node *n = fenced + 1; n < child && (rest = span_trim(rest)).len; n = node_end(n)) {
        if (!node_is_element(n))
            continue;
        size_t len = 1;
        while (len < rest.len && (rest.ptr[len] & 0xc0) == 0x80)
            len++;
        separator = span_first(rest, len);
        rest = span_after(rest, len);
    }
    add_literal(separator, out);
    buf_free(&room);
}

static bool needs_braces(node *n)
{
    return rank_of(n) == 1 && layout_of(node_parent(n))->has_base &&
           !span_among(node_name(n), "mi mn mo mtext mfenced");
}

static void enter(node *n, buf *out)
{
    if (span_is(node_name(node_parent(n)), "mfenced"))
        add_separator(n, out);
    buf_add_text(out, needs_braces(n) ? "{" : "");
    if (span_is(node_name(n), "mfenced"))
        add_fence(n, "open", SPAN("("), out);
    buf_add_text(out, layout_of(n)->parts[0]);
}

static void leave(node *n, buf *out)
{
    buf_add_text(out, layout_of(n)->parts[3]);
    if (span_is(node_name(n), "mfenced"))
        add_fence(n, "close", SPAN(")"), out);
    buf_add_text(out, needs_braces(n) ? "}" : "");
    if (rank_of(n))
        buf_add_text(out, layout_of(node_parent(n))->parts[rank_of(n)]);
}

static void translate(node *math, buf *out)
{
    for (walk w = walk_from(math); walk_next(&w);) {
        if (!node_is_element(w.at))
            add_literal(span_trim(node_text(w.at)), out);
        else if (w.at != math && !(w.skip = span_begins(node_name(w.at), "annotation")))
            (w.leaving ? leave : enter)(w.at, out);
    }
}

span tex_next_line(span *rest)
{
    span line = span_line(rest);
    for (size_t i = 0; rest->len && i < line.len; i += line.ptr[i] == '\\' ? 2 : 1)
        if (line.ptr[i] == '%')
            return span_first(line, i);
    return line;
}

static void add_on_one_line(span tex, buf *out)
{
    buf joined = {0};
    while (tex.len) {
        buf_add(&joined, tex_next_line(&tex));
        buf_add_char(&joined, ' ');
    }
    buf_add_collapsed(out, buf_span(&joined));
    buf_free(&joined);
}

void formula_write(node *formula, buf *out)
{
    buf room = {0};
    span tex = span_trim(given_tex(formula, &room));
    if (!tex.len) {
        room.len = 0;
        translate(formula, &room);
        tex = buf_span(&room);
    }
    bool is_display = span_is(node_attribute(formula, "display"), "block") ||
                      span_ends(node_attribute(formula, "type"), "display");
    const char *sign = !tex.len ? "" : is_display ? "$$" : "$";
    buf_add_text(out, sign);
    add_on_one_line(tex, out);
    buf_add_text(out, sign);
    buf_free(&room);
}

/* A lone dollar sign is mostly money. So it must hug its formula, and that must look like one. */
static bool is_inline_tex(span within, span after)
{
    return !is_space(within.ptr[0]) && !is_space(within.ptr[within.len - 1]) &&
           (!after.len || !is_alnum(after.ptr[0])) &&
           (span_has(within, '\\') || span_has(within, '^') || span_has(within, '_'));
}

size_t formula_length(span text)
{
    static const char *const pairs[][2] = {{"\\(", "\\)"}, {"\\[", "\\]"}, {"$$", "$$"}, {"$", "$"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        size_t width = strlen(pairs[i][0]);
        span rest = span_first(span_after(text, width), MOST_FORMULA_BYTES);
        if (!span_begins(text, pairs[i][0]))
            continue;
        const char *end = rest.len ? memmem(rest.ptr, rest.len, pairs[i][1], width) : NULL;
        size_t len = end ? (size_t)(end - text.ptr) + width : 0;
        return end && end > rest.ptr &&
                       (width == 2 || is_inline_tex(span_between(rest.ptr, end), span_after(text, len)))
                   ? len
                   : 0;
    }
    return 0;
}
