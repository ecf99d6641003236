#include "extract/open_elements.h"

#define MOST_ALIKE 3
#define MOST_REOPENED 24

#define SPECIAL (TRAIT_SPECIAL | TRAIT_ITEM_SCOPE)
#define BLOCK (SPECIAL | TRAIT_CLOSES_P)
#define OF_HEAD (SPECIAL | TRAIT_IN_HEAD)
#define BOUNDARY (SPECIAL | TRAIT_SCOPE | TRAIT_MARKER)
#define OF_TABLE (SPECIAL | TRAIT_TABLE_PART)
#define T(name, traits) [GUMBO_TAG_##name] = (traits)
/* clang-format off */
const uint16_t TAG_TRAITS[TEXT_NODE + 1] = {
    T(HTML, SPECIAL | TRAIT_SCOPE | TRAIT_TABLE_SCOPE), T(HEAD, SPECIAL), T(BODY, SPECIAL), T(NOSCRIPT, OF_HEAD),
    T(TITLE, OF_HEAD), T(STYLE, OF_HEAD), T(SCRIPT, OF_HEAD), T(NOFRAMES, OF_HEAD),
    T(BASE, OF_HEAD | TRAIT_VOID), T(BASEFONT, OF_HEAD | TRAIT_VOID), T(BGSOUND, OF_HEAD | TRAIT_VOID),
    T(LINK, OF_HEAD | TRAIT_VOID), T(META, OF_HEAD | TRAIT_VOID), T(TEMPLATE, OF_HEAD | BOUNDARY | TRAIT_TABLE_SCOPE),

    T(ADDRESS, TRAIT_SPECIAL | TRAIT_CLOSES_P), T(DIV, TRAIT_SPECIAL | TRAIT_CLOSES_P),
    T(P, TRAIT_SPECIAL | TRAIT_CLOSES_P | TRAIT_IMPLIED_END),
    T(ARTICLE, BLOCK), T(ASIDE, BLOCK), T(BLOCKQUOTE, BLOCK), T(CENTER, BLOCK), T(DETAILS, BLOCK), T(DIR, BLOCK),
    T(DL, BLOCK), T(FIELDSET, BLOCK), T(FIGCAPTION, BLOCK), T(FIGURE, BLOCK), T(FOOTER, BLOCK), T(HEADER, BLOCK),
    T(HGROUP, BLOCK), T(MAIN, BLOCK), T(MENU, BLOCK), T(NAV, BLOCK), T(SECTION, BLOCK), T(SUMMARY, BLOCK),
    T(PRE, BLOCK), T(LISTING, BLOCK), T(FORM, BLOCK), T(PLAINTEXT, BLOCK), T(XMP, BLOCK), T(HR, BLOCK | TRAIT_VOID),
    T(OL, BLOCK | TRAIT_LIST_SCOPE), T(UL, BLOCK | TRAIT_LIST_SCOPE),
    T(LI, BLOCK | TRAIT_IMPLIED_END), T(DD, BLOCK | TRAIT_IMPLIED_END), T(DT, BLOCK | TRAIT_IMPLIED_END),
    T(H1, BLOCK | TRAIT_HEADING), T(H2, BLOCK | TRAIT_HEADING), T(H3, BLOCK | TRAIT_HEADING),
    T(H4, BLOCK | TRAIT_HEADING), T(H5, BLOCK | TRAIT_HEADING), T(H6, BLOCK | TRAIT_HEADING),

    T(A, TRAIT_FORMATTING), T(B, TRAIT_FORMATTING), T(BIG, TRAIT_FORMATTING), T(CODE, TRAIT_FORMATTING),
    T(EM, TRAIT_FORMATTING), T(FONT, TRAIT_FORMATTING), T(I, TRAIT_FORMATTING), T(NOBR, TRAIT_FORMATTING),
    T(S, TRAIT_FORMATTING), T(SMALL, TRAIT_FORMATTING), T(STRIKE, TRAIT_FORMATTING), T(STRONG, TRAIT_FORMATTING),
    T(TT, TRAIT_FORMATTING), T(U, TRAIT_FORMATTING),

    T(AREA, TRAIT_VOID), T(BR, TRAIT_VOID), T(EMBED, TRAIT_VOID), T(IMG, TRAIT_VOID), T(IMAGE, TRAIT_VOID),
    T(KEYGEN, TRAIT_VOID), T(WBR, TRAIT_VOID), T(INPUT, TRAIT_VOID), T(PARAM, TRAIT_VOID), T(SOURCE, TRAIT_VOID),
    T(TRACK, TRAIT_VOID), T(FRAME, TRAIT_VOID),

    T(APPLET, BOUNDARY), T(MARQUEE, BOUNDARY), T(OBJECT, BOUNDARY), T(BUTTON, SPECIAL | TRAIT_BUTTON_SCOPE),
    T(SELECT, SPECIAL), T(OPTION, TRAIT_IMPLIED_END), T(OPTGROUP, TRAIT_IMPLIED_END),
    T(RB, TRAIT_IMPLIED_END), T(RP, TRAIT_IMPLIED_END), T(RT, TRAIT_IMPLIED_END), T(RTC, TRAIT_IMPLIED_END),

    T(TABLE, SPECIAL | TRAIT_SCOPE | TRAIT_TABLE_SCOPE | TRAIT_HOLDS_ROWS),
    T(CAPTION, OF_TABLE | BOUNDARY), T(TD, OF_TABLE | BOUNDARY), T(TH, OF_TABLE | BOUNDARY),
    T(COLGROUP, OF_TABLE | TRAIT_HOLDS_ROWS), T(COL, OF_TABLE | TRAIT_VOID), T(TR, OF_TABLE | TRAIT_HOLDS_ROWS),
    T(TBODY, OF_TABLE | TRAIT_HOLDS_ROWS), T(THEAD, OF_TABLE | TRAIT_HOLDS_ROWS), T(TFOOT, OF_TABLE | TRAIT_HOLDS_ROWS)};
/* clang-format on */

static unsigned foreign_traits(GumboTag kind)
{
    bool holds_html = kind == GUMBO_TAG_FOREIGNOBJECT || kind == GUMBO_TAG_DESC || kind == GUMBO_TAG_TITLE ||
                      (kind >= GUMBO_TAG_MI && kind <= GUMBO_TAG_MTEXT);
    return holds_html ? SPECIAL | TRAIT_SCOPE : TRAIT_HOLDS_FOREIGN;
}

static void add_formatting(open_elements *o, uint32_t index)
{
    o->is_flattened |= o->formatting_count == MOST_FORMATTING;
    if (o->formatting_count == MOST_FORMATTING)
        return;
    o->formatting[o->formatting_count].index = index;
    o->formatting[o->formatting_count++].level = o->depth - 1;
}

uint32_t elements_push(open_elements *o, GumboTag kind, span name, span attributes, unsigned flags,
                       bool is_empty)
{
    uint32_t index =
        tree_add_element(o->tree, o->depth ? current_element(o)->index : 0, kind, name, attributes, flags);
    o->is_flattened |= o->depth == MOST_OPEN;
    if (is_empty || o->depth == MOST_OPEN)
        return index;
    open_element *e = &o->stack[o->depth++];
    *e = flags & NODE_FOREIGN ? (open_element){index, (uint16_t)foreign_traits(kind), TEXT_NODE}
                              : (open_element){index, TAG_TRAITS[kind], (uint8_t)kind};
    o->counts[e->tag]++;
    if (e->traits & TRAIT_MARKER)
        add_formatting(o, 0);
    return index;
}

void elements_push_implied(open_elements *o, GumboTag kind)
{
    elements_push(o, kind, span_of(gumbo_normalized_tagname(kind)), SPAN(""), 0, false);
}

void elements_pop_to(open_elements *o, unsigned depth)
{
    while (o->depth > depth || (o->depth && current_element(o)->is_over)) {
        const open_element *e = &o->stack[--o->depth];
        tree_close_element(o->tree, e->index);
        o->counts[e->tag]--;
        while ((e->traits & TRAIT_MARKER) && o->formatting_count &&
               o->formatting[--o->formatting_count].index)
            continue;
    }
}

void elements_remove(open_elements *o, unsigned level)
{
    open_element *e = &o->stack[level];
    o->counts[e->tag]--;
    *e = (open_element){e->index, 0, TEXT_NODE, true};
    o->counts[e->tag]++;
    elements_pop_to(o, o->depth);
}

unsigned elements_find(const open_elements *o, GumboTag kind, unsigned traits, unsigned scope)
{
    for (unsigned level = traits || o->counts[kind] ? o->depth - 1 : 0; level; level--) {
        const open_element *e = &o->stack[level];
        if (e->tag == kind || (e->traits & traits))
            return level;
        if (e->traits & scope)
            break;
    }
    return 0;
}

bool elements_close(open_elements *o, GumboTag kind, unsigned traits, unsigned scope)
{
    unsigned level = elements_find(o, kind, traits, scope);
    if (level)
        elements_pop_to(o, level);
    return level;
}

static void drop_formatting(open_elements *o, unsigned at)
{
    memmove(o->formatting + at, o->formatting + at + 1, (--o->formatting_count - at) * sizeof *o->formatting);
}

void formatting_add_current(open_elements *o)
{
    node *added = tree_node(o->tree, current_element(o)->index);
    unsigned alike = 0, at = o->formatting_count;
    if (added + 1 != tree_node(o->tree, BUF_COUNT(o->tree->nodes, node))) /* It was too deep to be opened. */
        return;
    while (at && o->formatting[at - 1].index && alike < MOST_ALIKE &&
           o->formatting_count - at < MOST_REOPENED) {
        node *other = tree_node(o->tree, o->formatting[--at].index);
        alike += other->tag == added->tag && span_equal(node_attributes(other), node_attributes(added));
    }
    if (alike == MOST_ALIKE || o->formatting_count - at == MOST_REOPENED)
        drop_formatting(o, at);
    add_formatting(o, current_element(o)->index);
}

static bool is_open(const open_elements *o, unsigned at)
{
    unsigned level = o->formatting[at].level;
    return !o->formatting[at].index || (level < o->depth && o->stack[level].index == o->formatting[at].index);
}

bool formatting_is_pending(const open_elements *o)
{
    return o->formatting_count && !is_open(o, o->formatting_count - 1);
}

void formatting_reopen(open_elements *o)
{
    unsigned at = o->formatting_count;
    while (at && !is_open(o, at - 1))
        at--;
    for (; at < o->formatting_count; at++) {
        if (!o->clones_left || o->depth == MOST_OPEN) {
            o->is_flattened = true;
            o->formatting_count = at;
            return;
        }
        struct node model = *tree_node(o->tree, o->formatting[at].index);
        o->clones_left--;
        o->formatting[at].index =
            elements_push(o, node_tag(&model), node_name(&model), node_attributes(&model), 0, false);
        o->formatting[at].level = o->depth - 1;
    }
}

/* The standard's adoption agency, as far as it moves nothing. */
bool formatting_close(open_elements *o, GumboTag kind)
{
    unsigned at = o->formatting_count;
    while (at && o->formatting[at - 1].index && tree_node(o->tree, o->formatting[at - 1].index)->tag != kind)
        at--;
    if (!at-- || !o->formatting[at].index)
        return false;
    unsigned level = o->formatting[at].level, within = 0;
    bool was_open = is_open(o, at);
    for (unsigned i = level + 1; was_open && i < o->depth; i++)
        within |= o->stack[i].traits;
    if (within & TRAIT_SCOPE)
        return true;
    drop_formatting(o, at);
    o->needs_repair |= within & TRAIT_SPECIAL;
    if (within & TRAIT_SPECIAL)
        elements_remove(o, level);
    else if (was_open)
        elements_pop_to(o, level);
    return true;
}
