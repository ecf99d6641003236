#include "extract/selectors.h"

#define MOST_NESTING 16

typedef struct {
    css_reader *in;
    node *root;
    int nesting;
    buf name, wanted, value, lowered;
} matcher;

static bool holds(span text, span part)
{
    return part.len && text.len && memmem(text.ptr, text.len, part.ptr, part.len);
}

static bool has_word(span text, span wanted)
{
    for (size_t from = 0, at = 0; at <= text.len; at++) {
        if (at < text.len && !is_space(text.ptr[at]))
            continue;
        if (wanted.len && span_equal(span_between(text.ptr + from, text.ptr + at), wanted))
            return true;
        from = at + 1;
    }
    return false;
}

/* The test is the character before the "=", that itself, or 0 for the attribute's presence. */
static bool passes(span value, char test, span wanted)
{
    switch (test) {
    case '=':
        return span_equal(value, wanted);
    case '~':
        return has_word(value, wanted);
    case '|':
        return span_starts(value, wanted) && (value.len == wanted.len || value.ptr[wanted.len] == '-');
    case '^':
        return wanted.len && span_starts(value, wanted);
    case '$':
        return wanted.len && wanted.len <= value.len &&
               span_equal(span_after(value, value.len - wanted.len), wanted);
    case '*':
        return holds(value, wanted);
    default:
        return true;
    }
}

static span lowered(span text, buf *room)
{
    room->len = 0;
    buf_add_lower(room, text);
    return buf_span(room);
}

static void keep_by_attribute(matcher *m, node_set s, const char *name, char test, span wanted,
                              bool ignores_case)
{
    buf lower = {0};
    wanted = ignores_case ? lowered(wanted, &lower) : wanted;
    EACH_MEMBER (s, i) {
        span all = node_attributes(m->root + i);
        /* Most elements can be ruled out without parting their attributes. */
        bool may_pass = all.len >= MAX(wanted.len, 1) &&
                        (ignores_case || !wanted.len || holds(all, wanted) || span_has(all, '&'));
        span value = may_pass ? node_value(m->root + i, name, &m->value) : (span){0};
        s.has[i] = value.ptr && passes(ignores_case ? lowered(value, &m->lowered) : value, test, wanted);
    }
    buf_free(&lower);
}

static char read_test(css_reader *in)
{
    static const char *const tests[] = {"=", "~=", "|=", "^=", "$=", "*="};
    css_skip_blanks(in);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (css_take(in, tests[i]))
            return tests[i][0];
    return 0;
}

static void read_attribute(matcher *m, node_set s)
{
    css_skip_blanks(m->in);
    span name = css_read_name(m->in, &m->name);
    char test = read_test(m->in);
    css_skip_blanks(m->in);
    span wanted = test ? css_read_value(m->in, &m->wanted) : SPAN("");
    css_skip_blanks(m->in);
    /* HTML says that case means nothing in the values of these. */
    bool ignores_case =
        test && !css_take(m->in, "s") &&
        (css_take(m->in, "i") ||
         span_among(name, "type rel rev lang hreflang dir method target media charset http-equiv align "
                          "valign scope shape enctype checked selected disabled"));
    css_expect(m->in, "]");
    keep_by_attribute(m, s, buf_text(&m->name), test, wanted, ignores_case);
}

static void keep_empty(matcher *m, node_set s)
{
    EACH_MEMBER (s, i)
        s.has[i] = m->root[i].size == 1 || m->root[i].tag == GUMBO_TAG_TEMPLATE ||
                   (m->root[i].size == 2 && !node_is_element(m->root + i + 1) &&
                    !span_trim(node_text(m->root + i + 1)).len);
}

/* NOLINTBEGIN(misc-no-recursion): MOST_NESTING bounds it. */
static node_set read_list(matcher *m, bool is_relative);

/* first-child, nth-last-of-type and their kin. False if the name is none of them. */
static bool read_place(matcher *m, node_set s, span name)
{
    bool of_type = span_ends(name, "-of-type");
    span kind = span_first(name, name.len - (of_type                     ? strlen("-of-type")
                                             : span_ends(name, "-child") ? strlen("-child")
                                                                         : name.len));
    bool is_nth = span_among(kind, "nth nth-last"), from_start = span_among(kind, "first only nth"),
         from_end = span_among(kind, "last only nth-last"), has_list = false;
    css_series places = {0, 1};
    if (is_nth) {
        css_expect(m->in, "(");
        places = css_read_series(m->in);
        css_skip_blanks(m->in);
        has_list = !of_type && css_take(m->in, "of");
    }
    if (from_start || from_end)
        set_keep_places(s, has_list ? read_list(m, false) : set_of_elements(m->root), places, !from_start,
                        of_type);
    if (from_start && from_end)
        set_keep_places(s, set_of_elements(m->root), places, true, of_type);
    if (is_nth)
        css_expect(m->in, ")");
    return from_start || from_end;
}

static void read_pseudo_class(matcher *m, node_set s)
{
    span start = m->in->rest, name = css_name_follows(m->in) ? css_read_name(m->in, &m->name) : SPAN("");
    if (span_among(name, "not is where has")) {
        void (*combine)(node_set, node_set) = span_is(name, "not") ? set_subtract : set_intersect;
        css_expect(m->in, "(");
        combine(s, read_list(m, span_is(name, "has")));
        css_expect(m->in, ")");
    } else if (span_is(name, "root")) {
        memset(s.has + 1, false, m->root->size - 1);
    } else if (span_is(name, "empty")) {
        keep_empty(m, s);
    } else if (!read_place(m, s, name)) {
        m->in->rest = start;
        css_fail(m->in, "not, is, where, has, root, empty, or the like of first-child and nth-of-type");
    }
}

/* Keeps the members that match, as in a.b[c]:d. */
static void read_compound(matcher *m, node_set s)
{
    css_skip_blanks(m->in);
    size_t before = m->in->rest.len;
    if (!css_take(m->in, "*") && css_name_follows(m->in)) {
        size_t len = css_read_name(m->in, &m->name).len;
        const char *name = buf_text(&m->name);
        for (uint32_t i = 0; i < m->root->size; i++)
            s.has[i] = m->root[i].name_len == len && s.has[i] && span_is(node_name(m->root + i), name);
    }
    for (;;) {
        if (css_take(m->in, "."))
            keep_by_attribute(m, s, "class", '~', css_read_name(m->in, &m->wanted), false);
        else if (css_take(m->in, "#"))
            keep_by_attribute(m, s, "id", '=', css_read_name(m->in, &m->wanted), false);
        else if (css_take(m->in, "["))
            read_attribute(m, s);
        else if (css_take(m->in, ":"))
            read_pseudo_class(m, s);
        else
            break;
    }
    if (m->in->rest.len == before)
        css_fail(m->in, "a selector");
}

static combinator read_combinator(css_reader *in)
{
    css_skip_blanks(in);
    return css_take(in, ">")   ? TO_CHILDREN
           : css_take(in, "+") ? TO_NEXT
           : css_take(in, "~") ? TO_LATER
                               : TO_DESCENDANTS;
}

static bool goes_on(css_reader *in)
{
    bool has_blank = css_skip_blanks(in);
    return in->rest.len &&
           (span_has(SPAN(">+~"), in->rest.ptr[0]) || (has_blank && !span_has(SPAN(",)@"), in->rest.ptr[0])));
}

static node_set read_complex(matcher *m)
{
    node_set s = set_of_elements(m->root);
    for (read_compound(m, s); goes_on(m->in); read_compound(m, s))
        set_step_forward(s, read_combinator(m->in));
    return s;
}

/* The elements from which it leads to some element. */
static node_set read_relative(matcher *m)
{
    if (++m->nesting > MOST_NESTING)
        css_fail(m->in, "less nesting");
    combinator how = read_combinator(m->in);
    node_set s = set_of_elements(m->root);
    read_compound(m, s);
    if (goes_on(m->in))
        set_intersect(s, read_relative(m));
    set_step_back(s, how);
    m->nesting--;
    return s;
}

static node_set read_list(matcher *m, bool is_relative)
{
    if (++m->nesting > MOST_NESTING)
        css_fail(m->in, "less nesting");
    node_set s = is_relative ? read_relative(m) : read_complex(m);
    while (css_take(m->in, ","))
        set_unite(s, is_relative ? read_relative(m) : read_complex(m));
    m->nesting--;
    return s;
}
/* NOLINTEND(misc-no-recursion) */

node_set selectors_match(css_reader *r, node *root)
{
    matcher m = {r, root};
    node_set s = read_list(&m, false);
    buf_free(&m.name);
    buf_free(&m.wanted);
    buf_free(&m.value);
    buf_free(&m.lowered);
    return s;
}
