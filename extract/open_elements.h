/* extract/open_elements.h: HTML's stack of open elements and its list of active formatting elements. */
#pragma once

#include "extract/tree.h"

#define MOST_OPEN 512
#define MOST_FORMATTING 256

enum {
    TRAIT_VOID = 1 << 0,
    TRAIT_SPECIAL = 1 << 1,
    TRAIT_SCOPE = 1 << 2, /* A search for an open element ends at it. */
    TRAIT_TABLE_SCOPE = 1 << 3,
    TRAIT_BUTTON_SCOPE = 1 << 4,
    TRAIT_LIST_SCOPE = 1 << 5,
    TRAIT_ITEM_SCOPE = 1 << 6, /* A new list item closes none beyond it. */
    TRAIT_MARKER = 1 << 7,     /* Formatting from without does not reach into it. */
    TRAIT_FORMATTING = 1 << 8,
    TRAIT_CLOSES_P = 1 << 9,
    TRAIT_IN_HEAD = 1 << 10,
    TRAIT_TABLE_PART = 1 << 11,
    TRAIT_HOLDS_ROWS = 1 << 12, /* Anything but a part of the table is out of place in it. */
    TRAIT_HEADING = 1 << 13,
    TRAIT_IMPLIED_END = 1 << 14,
    TRAIT_HOLDS_FOREIGN = 1 << 15,
};

extern const uint16_t TAG_TRAITS[TEXT_NODE + 1];

typedef struct {
    uint32_t index;
    uint16_t traits;
    uint8_t tag;  /* TEXT_NODE for one that no tag of HTML can close. */
    bool is_over; /* It has been closed, and ends with what is still open in it. */
} open_element;

typedef struct {
    tree *tree;
    open_element stack[MOST_OPEN];
    unsigned depth;
    uint16_t counts[TEXT_NODE + 1];
    struct {
        uint32_t index; /* 0 for a marker. */
        unsigned level;
    } formatting[MOST_FORMATTING];
    unsigned formatting_count;
    size_t clones_left;
    bool needs_repair; /* The standard would have moved a node. */
    bool is_flattened; /* Past a limit, elements were put side by side and not within each other. */
} open_elements;

static inline open_element *current_element(open_elements *o)
{
    return &o->stack[o->depth - 1];
}

/* Adds an element to the current one, and opens it unless it is `is_empty`. */
uint32_t elements_push(open_elements *o, GumboTag kind, span name, span attributes, unsigned flags,
                       bool is_empty);
void elements_push_implied(open_elements *o, GumboTag kind);
/* Closes all but that many. */
void elements_pop_to(open_elements *o, unsigned depth);
/* Closes one, and leaves open those within it. */
void elements_remove(open_elements *o, unsigned level);

/* The level of the innermost element with the tag or any of the `traits`, unless one with a trait of `scope`
 * is within it. 0, which is the root's, if there is none. */
unsigned elements_find(const open_elements *o, GumboTag kind, unsigned traits, unsigned scope);
bool elements_close(open_elements *o, GumboTag kind, unsigned traits, unsigned scope);

void formatting_add_current(open_elements *o);
bool formatting_is_pending(const open_elements *o);
/* Opens again those that the end of a block has closed. */
void formatting_reopen(open_elements *o);
/* False if there is no such element. */
bool formatting_close(open_elements *o, GumboTag kind);
