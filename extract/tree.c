#include "extract/tree.h"

#include "parser/references.h"
#include "parser/tags.h"

#define ROOM_BYTES (32 * KIB)

void tree_free(tree *t)
{
    BUF_EACH (t->texts, buf, text)
        buf_free(text);
    buf_free(&t->texts);
    buf_free(&t->nodes);
    *t = (tree){0};
}

static uint32_t add_node(tree *t, uint32_t parent, struct node n)
{
    uint32_t index = (uint32_t)BUF_COUNT(t->nodes, node);
    n.size = 1;
    n.up = index - parent;
    BUF_PUSH(&t->nodes, n);
    return index;
}

static bool is_unseen(GumboTag kind, span attributes)
{
    static const bool unseen[TEXT_NODE] = {
        [GUMBO_TAG_HEAD] = true,     [GUMBO_TAG_TITLE] = true,  [GUMBO_TAG_SCRIPT] = true,
        [GUMBO_TAG_STYLE] = true,    [GUMBO_TAG_IFRAME] = true, [GUMBO_TAG_NOEMBED] = true,
        [GUMBO_TAG_NOFRAMES] = true, [GUMBO_TAG_DESC] = true,   [GUMBO_TAG_DATALIST] = true,
        [GUMBO_TAG_RP] = true,       [GUMBO_TAG_RT] = true};
    return kind == GUMBO_TAG_TEMPLATE ? !tag_attribute(&(tag){.attributes = attributes}, "shadowrootmode").ptr
                                      : unseen[kind];
}

uint32_t tree_add_element(tree *t, uint32_t parent, GumboTag kind, span name, span attributes, unsigned flags)
{
    t->has_templates |= kind == GUMBO_TAG_TEMPLATE;
    return add_node(t, parent,
                    (struct node){name.ptr, (uint32_t)(name.len + attributes.len), .tag = (uint8_t)kind,
                                  (uint8_t)MIN(name.len, UINT8_MAX),
                                  (uint8_t)(flags | (is_unseen(kind, attributes) ? NODE_UNSEEN : 0))});
}

void tree_add_text(tree *t, uint32_t parent, span text)
{
    if (text.len)
        add_node(t, parent, (struct node){text.ptr, (uint32_t)text.len, .tag = TEXT_NODE});
}

void tree_close_element(tree *t, uint32_t index)
{
    tree_node(t, index)->size = (uint32_t)BUF_COUNT(t->nodes, node) - index;
}

buf *tree_room(tree *t, size_t bytes)
{
    buf *last = t->texts.len ? BUF_ITEMS(t->texts, buf) + BUF_COUNT(t->texts, buf) - 1 : NULL;
    if (last && last->cap - last->len > bytes)
        return last;
    buf fresh = {0};
    buf_grow(&fresh, MAX(bytes + 1, ROOM_BYTES));
    BUF_PUSH(&t->texts, fresh);
    return BUF_ITEMS(t->texts, buf) + BUF_COUNT(t->texts, buf) - 1;
}

span node_attribute(node *n, const char *name)
{
    return tag_attribute(&(tag){.attributes = node_attributes(n)}, name);
}

span node_value(node *n, const char *name, buf *room)
{
    span raw = node_attribute(n, name);
    if (!span_has(raw, '&'))
        return raw;
    room->len = 0;
    references_decode(raw, true, room);
    return buf_span(room);
}

bool node_has_class(node *n, const char *names)
{
    for (span classes = node_attribute(n, "class"), name; (name = span_word(&classes)).len;)
        if (span_among(name, names))
            return true;
    return false;
}

#define PARAGRAPH(name) [GUMBO_TAG_##name] = 2
#define LINE(name) [GUMBO_TAG_##name] = 1
/* clang-format off */
const uint8_t TAG_BREAKS[TEXT_NODE + 1] = {
    PARAGRAPH(P), PARAGRAPH(H1), PARAGRAPH(H2), PARAGRAPH(H3), PARAGRAPH(H4), PARAGRAPH(H5), PARAGRAPH(H6),
    PARAGRAPH(PRE), PARAGRAPH(BLOCKQUOTE), PARAGRAPH(HR), PARAGRAPH(TABLE), PARAGRAPH(DL), PARAGRAPH(FIGURE),
    LINE(DIV), LINE(BR), LINE(LI), LINE(UL), LINE(OL), LINE(TR), LINE(DT), LINE(DD), LINE(SECTION), LINE(ARTICLE),
    LINE(NAV), LINE(ASIDE), LINE(HEADER), LINE(FOOTER), LINE(MAIN), LINE(FORM), LINE(FIELDSET), LINE(LEGEND),
    LINE(ADDRESS), LINE(CAPTION), LINE(FIGCAPTION), LINE(DETAILS), LINE(SUMMARY), LINE(CENTER), LINE(OPTION),
    LINE(MENU), LINE(HGROUP), LINE(TEXTAREA)};
/* clang-format on */

span node_first_text(node *root)
{
    for (node *n = root; n < node_end(root); n = n->flags & NODE_UNSEEN ? node_end(n) : n + 1)
        if (node_text(n).len)
            return node_text(n);
    return SPAN("");
}

bool node_is_permalink(node *n)
{
    span text = n->tag == GUMBO_TAG_A && n->size == 2 ? span_trim(node_text(n + 1)) : SPAN("");
    return span_among(text, "¶ # § 🔗 \xe2\x80\x8b") && span_has(node_attribute(n, "href"), '#');
}

node *node_find(node *root, GumboTag wanted)
{
    EACH_DESCENDANT (root, n)
        if (n->tag == wanted)
            return n;
    return NULL;
}
