/* extract/fit.h: how the elements of a page fit what Markdown can say. markdown.c does the writing. */
#pragma once

#include "extract/outline.h"

#define MOST_COLUMNS 64

/* Where a table's cells fall, given those that span rows and columns. Zero it for each table. */
typedef struct {
    size_t row, column;
    node *group;                      /* Of rows, such as a <tbody>. */
    size_t taken_until[MOST_COLUMNS]; /* The first row in which the column is free again. */
} grid;

/* Each moves on, and gives by how many columns: past those that are taken, and past a cell. */
size_t grid_skip_taken(grid *g, node *cell);
size_t grid_place(grid *g, node *cell);
void grid_end_row(grid *g);
/* 0 for a table that only lays out a page. */
size_t count_columns(const outline *o, node *table);
/* Whether a heading only names a box such as a warning, and so begins no section. */
bool is_title_of_note(node *heading);
/* Whether a link or a heading holds more than a line can, as it does when its end tag is missing. */
bool sprawls(const outline *o, node *element);

/* Whether markers such as "**" around the element would be read as such. `before` is the text that the
 * first would touch. */
bool can_be_marked(node *element, span before, bool is_one_line);

typedef struct {
    node *list;
    uint64_t next;
    bool is_reversed;
} numbering;

unsigned list_item_number(numbering *state, node *item);
/* By an empty `alt`. One with no `alt` at all is content, unless it is marked otherwise or is a mere pixel.
 */
bool is_decoration(node *image);
/* The real one, where `src` only holds its place until a script loads it. */
span image_source(node *image, buf *room);
bool is_followed_by_content(node *n);
/* From a class such as "language-c" on the <code>, the <pre> or the two elements around it. */
span code_language(node *pre);
/* The name by which a link leads to a heading: its own, or that of what it opens. It may borrow from *room.
 */
span heading_anchor(node *heading, buf *room);
