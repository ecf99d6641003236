#include "storage/pages.h"

#include "base/mem.h"

#define LMDB_MAGIC 0xBEEFC0DE
#define MOST_DEPTH 32

enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4, PAGE_HEAD = 8, PAGE_KINDS = 0x6f };
enum { ROW_HAS_OWN_PAGES = 1, ROW_IS_TABLE = 2 };

typedef struct {
    size_t number;
    uint16_t unused, flags;
    union {
        struct {
            uint16_t offsets_end, rows_start;
        };
        uint32_t overflow_pages;
    };
    uint16_t offsets[];
} page_header;

/* In a branch, the first three hold the child's number. Rows are aligned to two bytes only. */
typedef struct {
    uint16_t low, high, flags, key_len;
    char key[];
} page_row;

bool head_is_sound(const head_page *head, size_t number)
{
    uint32_t size = head->free_pages.page_size;
    return head->page_number == number && head->header[1] == PAGE_HEAD && head->magic == LMDB_MAGIC &&
           size >= KIB && size <= 64 * KIB && !(size & (size - 1));
}

static const page_header *header_of(const char *page)
{
    return (const void *)page;
}

size_t leaf_row_count(const char *leaf)
{
    return (header_of(leaf)->offsets_end - sizeof(page_header)) / sizeof(uint16_t);
}

static const page_row *row_at(const char *page, size_t index)
{
    return (const void *)(page + header_of(page)->offsets[index]);
}

static size_t value_size(const page_row *row)
{
    return row->low | (size_t)row->high << 16;
}

static size_t child_at(const char *branch, size_t index)
{
    const page_row *row = row_at(branch, index);
    return (size_t)(value_size(row) | (uint64_t)row->flags << 32);
}

static bool has_rows_in_bounds(const page_file *f, const char *page, bool is_leaf)
{
    for (size_t i = leaf_row_count(page); i--;) {
        size_t at = header_of(page)->offsets[i];
        if (at < header_of(page)->rows_start || at % 2 || at + sizeof(page_row) > f->page_size)
            return false;
        const page_row *row = row_at(page, i);
        size_t rest = !is_leaf ? 0 : row->flags & ROW_HAS_OWN_PAGES ? sizeof(size_t) : value_size(row);
        if (at + sizeof *row + row->key_len + rest > f->page_size ||
            (is_leaf ? !row->key_len || row->flags > ROW_IS_TABLE : child_at(page, i) < 2))
            return false;
    }
    return true;
}

static span key_at(const char *page, size_t index)
{
    return (span){row_at(page, index)->key, row_at(page, index)->key_len};
}

static bool has_keys_in_order(const char *page, bool is_leaf)
{
    for (size_t i = is_leaf ? 1 : 2; i < leaf_row_count(page); i++)
        if (span_compare(key_at(page, i - 1), key_at(page, i)) >= 0)
            return false;
    return true;
}

bool page_is_sound(const page_file *f, const char *page, size_t number, bool is_leaf)
{
    const page_header *h = header_of(page);
    if (h->number != number || (h->flags & PAGE_KINDS) != (is_leaf ? PAGE_LEAF : PAGE_BRANCH) ||
        h->offsets_end < sizeof *h + sizeof(uint16_t) || h->offsets_end > h->rows_start ||
        h->rows_start > f->page_size)
        return false;
    unsigned char bit = (unsigned char)(1 << number % 8);
    if (f->checked && (number >= f->checked_count || (f->checked[number / 8] & bit)))
        return true;
    bool is_sound =
        has_rows_in_bounds(f, page, is_leaf) && (f->has_native_keys || has_keys_in_order(page, is_leaf));
    if (is_sound && f->checked)
        f->checked[number / 8] |= bit;
    return is_sound;
}

static const char *sound_page(const page_file *f, size_t number, bool is_leaf)
{
    const char *page = number < f->count ? f->bytes + number * f->page_size : NULL;
    return page && page_is_sound(f, page, number, is_leaf) ? page : NULL;
}

/* No row within a leaf can begin where such a value does. */
static size_t own_page_of(const page_file *f, span value)
{
    size_t offset = (uintptr_t)value.ptr - (uintptr_t)f->bytes;
    return (offset & (f->page_size - 1)) == sizeof(page_header) && offset / f->page_size < f->count
               ? offset / f->page_size
               : NO_PAGE;
}

bool page_value_is_sound(const page_file *f, span value)
{
    size_t number = own_page_of(f, value);
    if (number == NO_PAGE)
        return true;
    const page_header *h = header_of(value.ptr - sizeof *h);
    return h->number == number && (h->flags & PAGE_KINDS) == PAGE_OVERFLOW &&
           h->overflow_pages * f->page_size >= sizeof *h + value.len &&
           h->overflow_pages <= f->count - number;
}

span leaf_row(const page_file *f, const char *leaf, size_t index, span *value)
{
    const page_row *row = row_at(leaf, index);
    *value = (span){row->key + row->key_len, value_size(row)};
    if (row->flags & ROW_HAS_OWN_PAGES) {
        size_t number;
        memcpy(&number, value->ptr, sizeof number);
        bool is_within =
            number < f->count && sizeof(page_header) + value->len <= (f->count - number) * f->page_size;
        *value = is_within ? (span){f->bytes + number * f->page_size + sizeof(page_header), value->len}
                           : (span){0};
    }
    return (span){row->key, row->key_len};
}

/* The first child has no key. */
static size_t child_for(const char *branch, span key)
{
    size_t low = 0;
    for (size_t high = leaf_row_count(branch); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(span_compare(key, key_at(branch, middle)) < 0 ? &high : &low) = middle;
    }
    return low;
}

static bool edge_is_sound(const page_file *f, size_t number, unsigned depth, bool is_first)
{
    const char *page;
    while ((page = sound_page(f, number, depth == 1)) && --depth)
        number = child_at(page, is_first ? 0 : leaf_row_count(page) - 1);
    return page;
}

const char *tree_find_leaf(const page_file *f, const page_tree *tree, span key, unsigned neighbours)
{
    struct {
        size_t number;
        unsigned depth;
    } previous = {0}, next = {0};
    const char *page;
    size_t number = tree->root;
    for (unsigned depth = tree->depth; (page = sound_page(f, number, depth == 1)) && --depth;) {
        size_t at = child_for(page, key);
        number = child_at(page, at);
        if (at && (neighbours & WITH_PREVIOUS)) {
            previous.number = child_at(page, at - 1);
            previous.depth = depth;
        }
        if (at + 1 < leaf_row_count(page) && (neighbours & WITH_NEXT)) {
            next.number = child_at(page, at + 1);
            next.depth = depth;
        }
    }
    return (!previous.depth || edge_is_sound(f, previous.number, previous.depth, false)) &&
                   (!next.depth || edge_is_sound(f, next.number, next.depth, true))
               ? page
               : NULL;
}

static bool note_damage(const tree_visitor *v, size_t number, bool is_branch)
{
    if (v->on_damage)
        v->on_damage(v->context, number, is_branch);
    return false;
}

static void note_pages(const tree_visitor *v, size_t first, size_t count)
{
    for (size_t i = 0; v->on_page && i < count; i++)
        v->on_page(v->context, first + i);
}

static bool visit_row(const page_file *f, const char *leaf, size_t index, const tree_visitor *v)
{
    span value, key = leaf_row(f, leaf, index, &value);
    size_t own = own_page_of(f, value);
    bool is_sound = value.ptr && page_value_is_sound(f, value);
    if (is_sound && own != NO_PAGE)
        note_pages(v, own, header_of(value.ptr - sizeof(page_header))->overflow_pages);
    if (v->on_row && (is_sound || (value.ptr && v->keeps_values)))
        v->on_row(v->context, key, value);
    return is_sound || note_damage(v, value.ptr ? own : header_of(leaf)->number, false);
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree is at most MOST_DEPTH deep. */
static bool walk_below(const page_file *f, size_t number, unsigned depth, const tree_visitor *v)
{
    const char *page = depth && depth <= MOST_DEPTH ? sound_page(f, number, depth == 1) : NULL;
    if (!page)
        return note_damage(v, number, depth != 1);
    note_pages(v, number, 1);
    bool is_sound = true;
    for (size_t i = 0; i < leaf_row_count(page); i++)
        is_sound &= depth == 1 ? visit_row(f, page, i, v) : walk_below(f, child_at(page, i), depth - 1, v);
    return is_sound;
}

bool tree_walk(const page_file *f, const page_tree *tree, const tree_visitor *v)
{
    return tree->root == NO_PAGE || walk_below(f, tree->root, tree->depth, v);
}

bool leaf_walk(const page_file *f, size_t number, const tree_visitor *v)
{
    return walk_below(f, number, 1, v);
}

typedef struct {
    const tree_visitor *outer;
    size_t last_page;
    bool is_sound;
} free_walk;

/* Its count, and then the pages from the highest down. */
static void visit_free_list(void *context, span key, span list)
{
    (void)key;
    free_walk *w = context;
    size_t count = 0, page, above = w->last_page + 1;
    memcpy(&count, list.ptr, MIN(list.len, sizeof count));
    w->is_sound &= count < list.len / sizeof page;
    for (size_t i = 1; w->is_sound && i <= count; i++, above = page) {
        memcpy(&page, list.ptr + i * sizeof page, sizeof page);
        w->is_sound = page >= 2 && page < above;
        note_pages(w->outer, page, w->is_sound);
    }
}

bool free_pages_walk(const page_file *f, const head_page *head, const tree_visitor *v)
{
    free_walk w = {v, head->last_page, true};
    page_file own = *f;
    own.has_native_keys = true;
    return tree_walk(&own, &head->free_pages, &(tree_visitor){v->context, .on_page = v->on_page}) &&
           tree_walk(&own, &head->free_pages, &(tree_visitor){&w, visit_free_list}) && w.is_sound;
}
