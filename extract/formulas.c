#include "extract/formulas.h"

#define MOST_FORMULA_BYTES 4000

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

/* What stands before an element of MathML, between its first children, and after it. */
static const struct {
    const char *name, *parts[4];
} layouts[] = {
    {"mfrac", {"\\frac{", "}{", "", "}"}},  {"msqrt", {"\\sqrt{", "", "", "}"}},
    {"mroot", {"{", "}^{1/", "", "}"}},     {"msup", {"", "^{", "", "}"}},
    {"msub", {"", "_{", "", "}"}},          {"msubsup", {"", "_{", "}^{", "}"}},
    {"mover", {"", "^{", "", "}"}},         {"munder", {"", "_{", "", "}"}},
    {"munderover", {"", "_{", "}^{", "}"}}, {"mtable", {"\\begin{matrix}", "", "", "\\end{matrix}"}},
    {"mtr", {"", "", "", "\\\\"}},          {"mtd", {"", "", "", "&"}}};

static const char *layout_part(node *n, size_t part)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (span_is(node_name(n), layouts[i].name))
            return layouts[i].parts[part];
    return "";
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

static void translate(node *math, buf *out)
{
    for (walk w = walk_from(math); walk_next(&w);) {
        if (!node_is_element(w.at))
            buf_add(out, span_trim(node_text(w.at)));
        else if (!(w.skip = !w.leaving && span_begins(node_name(w.at), "annotation")))
            buf_add_text(out, layout_part(w.at, w.leaving ? 3 : 0));
        if (w.leaving && w.at != math && rank_of(w.at))
            buf_add_text(out, layout_part(node_parent(w.at), rank_of(w.at)));
    }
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
    buf_add_collapsed(out, tex);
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
