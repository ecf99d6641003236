/* extract/node_sets.h: sets of a tree's elements, and the steps of selectors on them. Each step is one pass
 * over the tree, so no page and no selector can make a search slow. */
#pragma once

#include "extract/css_reader.h"
#include "extract/tree.h"

typedef struct {
    node *root;
    bool *has; /* For each node. */
} node_set;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare. */
#define EACH_MEMBER(set, i)                                                                                  \
    for (uint32_t i = set_next(set, 0); i < (set).root->size; i = set_next(set, i + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first member from that node on, or the tree's size. */
static inline uint32_t set_next(node_set s, uint32_t from)
{
    return from + (uint32_t)span_index((span){(const char *)s.has + from, s.root->size - from}, true);
}

node_set set_empty(node *root);
node_set set_of_elements(node *root); /* Less those within templates. */
void set_free(node_set s);

/* Each frees the other set. */
void set_unite(node_set s, node_set other);
void set_intersect(node_set s, node_set other);
void set_subtract(node_set s, node_set other);

typedef enum { TO_DESCENDANTS, TO_CHILDREN, TO_NEXT, TO_LATER } combinator;

/* Each replaces the set: by the elements that its members lead to, or by those that lead to a member. */
void set_step_forward(node_set s, combinator how);
void set_step_back(node_set s, combinator how);

/* Keeps the members whose place is in the series, counted among the siblings that `among` has. It frees that.
 */
void set_keep_places(node_set s, node_set among, css_series places, bool from_end, bool of_type);
