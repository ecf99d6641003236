#include "extract/tidy.h"

#include "base/json.h"
#include "extract/formulas.h"
#include "extract/open_elements.h"

#define GUTTER_CLASSES                                                                                       \
    "linenos lineno linenodiv line-number line-numbers-rows line-num linenumber linenum lnt ln gutter "      \
    "rouge-gutter "                                                                                          \
    "blob-num hljs-ln-numbers code-line-number crayon-nums react-syntax-highlighter-line-number"

/* React streams a late part as <div hidden id="S:7">, and a script puts it in the place of <template
 * id="B:7"> and the stand-ins that follow that, or of <template id="P:7">. */
static span stream_id(node *n, const char *kinds)
{
    span id = node_attribute(n, "id"), kind = span_first(id, span_index(id, ':'));
    return kind.len && kind.len < id.len && strchr(kinds, kind.ptr[kind.len - 1]) ? span_after(id, kind.len)
                                                                                  : SPAN("");
}

static json_t *find_late_parts(node *root)
{
    json_t *parts = json_object();
    EACH_DESCENDANT (root, n) {
        bool is_hidden = (n->tag == GUMBO_TAG_DIV || n->tag == GUMBO_TAG_TABLE) &&
                         node_tag(node_parent(n)) == GUMBO_TAG_BODY && node_attribute(n, "hidden").ptr;
        node *part =
            is_hidden && n->tag == GUMBO_TAG_TABLE && n->size > 1 && !stream_id(n, "S").len ? n + 1 : n;
        span id = is_hidden ? stream_id(part, "S") : SPAN("");
        if (id.len)
            json_object_setn_new_nocheck(parts, id.ptr, id.len, json_integer(part - root));
    }
    return parts;
}

typedef struct {
    node *at, *end;
    uint32_t parent;
    bool closes;
} copying;

/* Takes the part for a template, if there is one. */
static node *take_part(json_t *parts, node *root, node *template)
{
    span id = template->tag == GUMBO_TAG_TEMPLATE ? stream_id(template, "BP") : SPAN("");
    node *part = root + json_integer_value(json_object_getn(parts, id.ptr, id.len));
    if (part <= template)
        return NULL;
    json_object_deln(parts, id.ptr, id.len);
    node_flag(part, NODE_DROPPED);
    return part;
}

/* The stand-ins end at a comment, which the tree lacks, but the page has. */
static node *skip_stand_ins(node *template, node *end, span html)
{
    if (!stream_id(template, "B").len || template->ptr < html.ptr || template->ptr >= span_end(html))
        return node_end(template);
    span rest = span_first(span_between(template->ptr, span_end(html)), 256 * KIB);
    const char *stop = memmem(rest.ptr, rest.len, "<!--/$-->", 9);
    node *n = node_end(template);
    while (stop && n < end && n->ptr > template->ptr && n->ptr < stop)
        n = node_end(n);
    return n;
}

static void move_late_parts(tree *t, json_t *parts)
{
    tree moved = {0};
    node *root = tree_node(t, 0);
    copying stack[MOST_OPEN] = {{root, node_end(root)}};
    for (unsigned depth = 1; depth;) {
        copying *c = &stack[depth - 1];
        if (c->at == c->end) {
            if (c->closes)
                tree_close_element(&moved, c->parent);
            depth--;
            continue;
        }
        node *n = c->at, *part = depth < MOST_OPEN ? take_part(parts, root, n) : NULL;
        c->at = part ? skip_stand_ins(n, c->end, t->source) : depth < MOST_OPEN ? node_end(n) : n + 1;
        if (part)
            stack[depth++] = (copying){part + 1, node_end(part), c->parent};
        else if (!node_is_element(n))
            tree_add_text(&moved, c->parent, node_text(n));
        else if (!(n->flags & NODE_DROPPED)) {
            uint32_t index =
                tree_add_element(&moved, c->parent, node_tag(n), node_name(n), node_attributes(n), n->flags);
            if (depth < MOST_OPEN)
                stack[depth++] = (copying){n + 1, node_end(n), index, true};
        }
    }
    buf_swap(&t->nodes, &moved.nodes);
    tree_free(&moved);
}

static bool holds_only_numbers(node *element)
{
    EACH_DESCENDANT (element, n)
        for (size_t i = 0; i < node_text(n).len; i++)
            if (!is_digit(n->ptr[i]) && !is_space(n->ptr[i]))
                return false;
    return true;
}

/* Line numbers stand within the code, in a cell before it, or in a box beside it. */
static void hide_gutters(node *pre)
{
    for (node *n = pre + 1; n < node_end(pre); n = n->flags & NODE_UNSEEN ? node_end(n) : n + 1)
        if (n->size > 1 && n->len > n->name_len &&
            is_digit(span_trim(node_first_text(n)).len ? span_trim(node_first_text(n)).ptr[0] : ' ') &&
            node_has_class(n, GUTTER_CLASSES) && holds_only_numbers(n))
            node_flag(n, NODE_UNSEEN);
    node *holder = pre;
    for (int level = 0; level < 4 && node_parent(holder); level++, holder = node_parent(holder)) {
        node *first = node_parent(holder) + 1;
        while (first < holder && !node_is_element(first))
            first++;
        bool is_beside = first != holder && node_end(first) + 1 >= holder && node_first_text(first).len;
        if (is_beside && holds_only_numbers(first) &&
            (node_has_class(first, GUTTER_CLASSES) ||
             (first->tag == GUMBO_TAG_TD && node_find(first, GUMBO_TAG_PRE))))
            node_flag(first, NODE_UNSEEN);
    }
}

/* HTML 4 wanted the foot before the body, and browsers show it last. */
static void move_foot_down(node *table)
{
    node *foot = table + 1, *end = node_end(table);
    while (foot < end && foot->tag != GUMBO_TAG_TFOOT)
        foot = node_end(foot);
    if (foot == end || node_end(foot) == end)
        return;
    buf saved = {0};
    buf_add(&saved, span_between((const char *)foot, (const char *)node_end(foot)));
    size_t later_bytes = (size_t)(end - node_end(foot)) * sizeof *foot;
    memmove((char *)foot, node_end(foot), later_bytes);
    memcpy((char *)foot + later_bytes, saved.ptr, saved.len);
    buf_free(&saved);
    EACH_CHILD(table, child)
    ((struct node *)child)->up = (uint32_t)(child - table);
}

void tree_tidy(tree *t)
{
    json_t *parts = t->has_templates ? find_late_parts(tree_node(t, 0)) : NULL;
    if (json_object_size(parts))
        move_late_parts(t, parts);
    json_decref(parts);
    node *root = tree_node(t, 0);
    for (node *n = root; n < node_end(root);
         n = n->tag == GUMBO_TAG_PRE || n->tag == GUMBO_TAG_MATH ? node_end(n) : n + 1) {
        if (n->tag == GUMBO_TAG_PRE)
            hide_gutters(n);
        else if (n->tag == GUMBO_TAG_TABLE)
            move_foot_down(n);
        else if (n->tag == GUMBO_TAG_MATH || n->tag == GUMBO_TAG_SCRIPT)
            formula_tidy(n);
    }
}
