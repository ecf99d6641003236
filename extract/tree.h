/* extract/tree.h: a page's tree, as one array in the order of the document. A node's descendants follow it,
 * so nothing that reads the tree needs a stack. Names, attributes and most texts borrow from the page. */
#pragma once

#include "base/buf.h"

#include <gumbo.h>

#define TEXT_NODE GUMBO_TAG_LAST

enum {
    NODE_FOREIGN = 1 << 0,  /* Of SVG or MathML. */
    NODE_UNSEEN = 1 << 1,   /* No reader sees it: a script, a style, a gutter of line numbers. */
    NODE_ASIDE = 1 << 2,    /* It is not of the main content. */
    NODE_DROPPED = 1 << 3,  /* The user does not want it. */
    NODE_NOT_KEPT = 1 << 4, /* The user wants only others, which must not run together where it stood. */
};

typedef const struct node {
    const char *ptr; /* Its text; or its name, and then its attributes. */
    uint32_t len;
    uint32_t size; /* In nodes, with its descendants. */
    uint32_t up;   /* How far back its parent is. 0 for the root. */
    uint8_t tag;   /* A GumboTag, or TEXT_NODE. */
    uint8_t name_len;
    uint8_t flags;
} node;

typedef struct {
    buf nodes;
    buf texts; /* Of buf: what is not in the page as it stands. */
    span source;
    bool has_templates;
} tree;

void tree_free(tree *t);

static inline struct node *tree_node(const tree *t, size_t index)
{
    return BUF_ITEMS(t->nodes, struct node) + index;
}

/* For those who build it, in order. An element's size is set by closing it. The first gives its index. */
uint32_t tree_add_element(tree *t, uint32_t parent, GumboTag kind, span name, span attributes,
                          unsigned flags);
void tree_add_text(tree *t, uint32_t parent, span text);
void tree_close_element(tree *t, uint32_t index);
/* A buffer that lasts as long as the tree, and does not move while that many bytes are added. */
buf *tree_room(tree *t, size_t bytes);

static inline bool node_is_element(node *n)
{
    return n->tag != TEXT_NODE;
}

static inline GumboTag node_tag(node *n)
{
    return n ? (GumboTag)n->tag : TEXT_NODE;
}

static inline span node_text(node *n) /* Empty for an element. */
{
    return (span){n->ptr, node_is_element(n) ? 0 : n->len};
}

static inline span node_name(node *n)
{
    return (span){n->ptr, n->name_len};
}

static inline span node_attributes(node *n) /* For tag_attribute_next. */
{
    return (span){n->ptr + n->name_len, node_is_element(n) ? n->len - n->name_len : 0};
}

/* The first node that is not within it. */
static inline node *node_end(node *n)
{
    return n + n->size;
}

/* Each gives NULL if there is none. */
static inline node *node_parent(node *n)
{
    return n->up ? n - n->up : NULL;
}

static inline node *node_next_sibling(node *n)
{
    return n->up && node_end(n) < node_end(n - n->up) ? node_end(n) : NULL;
}

static inline void node_flag(node *n, unsigned flag)
{
    ((struct node *)n)->flags |= (uint8_t)flag;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare. */
#define EACH_CHILD(parent, child)                                                                            \
    for (node *child = (parent) + 1; child < node_end(parent); child = node_end(child))
#define EACH_DESCENDANT(root, n) for (node *n = (root) + 1; n < node_end(root); n++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* As it is written, which will do for a class or a role. Its `ptr` is NULL if there is none. */
span node_attribute(node *n, const char *name);
/* The same with its references decoded. It may borrow from *room, which it replaces. */
span node_value(node *n, const char *name, buf *room);
bool node_has_class(node *n, const char *names); /* Any of them. */

/* 0 for what flows within a line, 1 for a line of its own, 2 for a paragraph. */
extern const uint8_t TAG_BREAKS[TEXT_NODE + 1];

static inline int node_breaks(node *n)
{
    return TAG_BREAKS[n->tag];
}

static inline bool tag_is_heading(GumboTag kind)
{
    return kind >= GUMBO_TAG_H1 && kind <= GUMBO_TAG_H6;
}

bool node_is_permalink(node *n); /* The sign beside a heading that links to it. */
span node_first_text(node *root);
node *node_find(node *root, GumboTag wanted);

typedef struct {
    node *root, *at;
    bool leaving, skip; /* Set `skip` on entering a node to pass it over: it is then not left either. */
} walk;

static inline walk walk_from(node *root)
{
    return (walk){.root = root};
}

/* Moves on. An element is visited on entering and on leaving, and a text only on entering. */
static inline bool walk_next(walk *w)
{
    if (!w->at)
        return (w->at = w->root) != NULL;
    if (!w->leaving && !w->skip && node_is_element(w->at)) {
        w->leaving = w->at->size == 1;
        w->at += !w->leaving;
        return true;
    }
    w->skip = false;
    if (w->at == w->root)
        return false;
    node *next = node_next_sibling(w->at);
    w->leaving = !next;
    w->at = next ? next : node_parent(w->at);
    return true;
}
