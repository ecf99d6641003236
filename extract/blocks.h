/* extract/blocks.h: a page as blocks of text and the boxes that group them, with what can be measured of
 * each. */
#pragma once

#include "extract/tree.h"

#define NO_BOX UINT32_MAX

/* Each is a sum over the blocks of a box. */
typedef enum {
    SUM_BYTES,
    SUM_LINKED_BYTES,
    SUM_PROSE_BYTES, /* Unlinked, in long blocks. */
    SUM_REPEATED_BYTES,
    SUM_STRONG_BYTES,
    SUM_STOPS,
    SUM_DIGITS,
    SUM_CAPITALS,
    SUM_BLOCKS,
    SUM_SENTENCES, /* Blocks that end as one does. */
    SUM_HEADINGS,
    SUM_TITLE_LIKENESS,
    SUM_LINKS,
    SUM_LINKS_WITHIN, /* To a place on the page. */
    SUM_IMAGES,
    SUM_CONTROLS,
    SUM_ELEMENTS,
    SUMS
} block_sum;

/* A block, or a box. Elements that hold the same blocks are one. */
typedef struct {
    uint32_t parent;     /* A box, or NO_BOX. */
    uint32_t first, end; /* Its blocks. */
    uint32_t likeness;   /* A hash of its elements' names, the same for the items of a list. */
    float sums[SUMS];
    node *element; /* The outermost that holds just this. NULL for a block that has none of its own. */
    /* Of a block. */
    node *first_text, *last_text;
    node *holder; /* The innermost element around it that breaks the line. */
    uint64_t text_hash;
} unit;

/* A hash of a word of the markup, such as a tag or a part of a class, or of a block's text. */
typedef struct {
    uint32_t hash;
    uint32_t index : 30, is_box : 1, is_text : 1;
} clue;

typedef struct {
    buf blocks; /* Of unit, in order. */
    buf boxes;  /* Of unit, each after those within it. The last holds all. */
    buf clues;
    uint32_t headline; /* A block, or UINT32_MAX. */
} page_blocks;

void blocks_find(node *root, page_blocks *out);
void blocks_free(page_blocks *p);

static inline uint32_t block_count(const page_blocks *p)
{
    return (uint32_t)BUF_COUNT(p->blocks, unit);
}

static inline uint32_t box_count(const page_blocks *p)
{
    return (uint32_t)BUF_COUNT(p->boxes, unit);
}

static inline unit *block_at(const page_blocks *p, uint32_t index)
{
    return BUF_ITEMS(p->blocks, unit) + index;
}

static inline unit *box_at(const page_blocks *p, uint32_t index)
{
    return BUF_ITEMS(p->boxes, unit) + index;
}

/* The blocks, and then the boxes. */
static inline unit *unit_at(const page_blocks *p, uint32_t index)
{
    return index < block_count(p) ? block_at(p, index) : box_at(p, index - block_count(p));
}

/* Appends its text, on one line. */
void block_add_text(const unit *block, buf *out);
