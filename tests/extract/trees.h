/* tests/extract/trees.h: checks of the builder's trees. */
#pragma once

#include "extract/builder.h"
#include "extract/repair.h"

typedef enum { TREES_AGREE, TREES_DIFFER, LEFT_TO_GUMBO } comparison;

/* Its elements, and its text's ASCII. gumbo replaces control characters, and drops some blanks. */
static inline void write_shape(const tree *t, buf *out)
{
    for (walk w = walk_from(tree_node(t, 0)); walk_next(&w);) {
        span text = node_text(w.at);
        for (size_t i = 0; i < text.len; i++)
            if ((uint8_t)text.ptr[i] > ' ' && (uint8_t)text.ptr[i] < 0x7f)
                buf_add_char(out, text.ptr[i]);
        if (!node_is_element(w.at))
            continue;
        buf_add_text(out, w.leaving ? "</" : "<");
        buf_add_lower(out, node_name(w.at));
        w.skip = !w.leaving && w.at->tag == GUMBO_TAG_TEMPLATE;
    }
}

static inline comparison compare_with_gumbo(span html)
{
    tree ours = {0}, theirs = {0};
    buf our_shape = {0}, their_shape = {0};
    bool is_built = tree_build(html, false, &ours);
    tree_build_with_gumbo(html, false, 1024 * MIB, &theirs);
    write_shape(&ours, &our_shape);
    write_shape(&theirs, &their_shape);
    bool agree = span_equal(buf_span(&our_shape), buf_span(&their_shape));
    tree_free(&ours);
    tree_free(&theirs);
    buf_free(&our_shape);
    buf_free(&their_shape);
    return !is_built ? LEFT_TO_GUMBO : agree ? TREES_AGREE : TREES_DIFFER;
}

/* The children of each element fill it exactly, and point back at it. */
static inline bool tree_is_sound(const tree *t)
{
    node *root = tree_node(t, 0);
    bool is_sound = root->size == BUF_COUNT(t->nodes, struct node);
    for (node *n = root; is_sound && n < node_end(root); n++)
        for (node *child = n + 1; is_sound && child < node_end(n); child = node_end(child))
            is_sound = child->size && node_parent(child) == n && node_end(child) <= node_end(n);
    return is_sound;
}
