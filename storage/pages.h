/* storage/pages.h: LMDB's pages as they lie in the file. LMDB has no checksums and trusts every page, so a
 * damaged one makes it crash, loop or miss rows. These look at pages before it does. */
#pragma once

#include "base/span.h"

#include <stdatomic.h>

#define NO_PAGE SIZE_MAX

/* LMDB's record of a table. */
typedef struct {
    uint32_t page_size; /* Only in that of the free pages. */
    uint16_t flags, depth;
    size_t branch_pages, leaf_pages, overflow_pages, rows, root;
} page_tree;

/* The file begins with two of these: its last two commits. */
typedef struct {
    size_t page_number;
    uint16_t header[4];
    uint32_t magic, version;
    size_t address, map_size;
    page_tree free_pages, tables;
    size_t last_page, commit;
} head_page;

bool head_is_sound(const head_page *head, size_t number);

typedef struct {
    const char *bytes;
    size_t page_size, count;
    atomic_uchar *checked; /* A bit for each page whose rows were found in bounds. May be NULL. */
    size_t checked_count;
    bool has_native_keys; /* They are numbers in this machine's order, as in the tree of free pages. */
} page_file;

bool page_is_sound(const page_file *f, const char *page, size_t number, bool is_leaf);
/* Whether a value that has pages of its own lies behind a sound header. True for any other. */
bool page_value_is_sound(const page_file *f, span value);
/* A row of a sound leaf. A value that lies outside the file is empty, with a NULL pointer. */
size_t leaf_row_count(const char *leaf);
span leaf_row(const page_file *f, const char *leaf, size_t index, span *value);

enum { WITH_PREVIOUS = 1, WITH_NEXT = 2 };

/* Gives the leaf where a key belongs, or NULL if a page on the way to it or to those `neighbours` is damaged.
 * The tree must not be empty. */
const char *tree_find_leaf(const page_file *f, const page_tree *tree, span key, unsigned neighbours);

/* Any of these may be NULL. */
typedef struct {
    void *context;
    void (*on_row)(void *context, span key, span value);
    void (*on_page)(void *context, size_t number);
    void (*on_damage)(void *context, size_t number, bool is_branch);
    bool keeps_values; /* Also those behind a damaged header, since they have checksums. */
} tree_visitor;

/* Each gives whether all was sound. The last gives `on_page` the free pages too, and calls nothing else. */
bool tree_walk(const page_file *f, const page_tree *tree, const tree_visitor *v);
bool leaf_walk(const page_file *f, size_t number, const tree_visitor *v);
bool free_pages_walk(const page_file *f, const head_page *head, const tree_visitor *v);
