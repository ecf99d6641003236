#include "extract/tree.h"

#include <unistd.h>

#define BLOCK_BYTES (4 * MIB)
#define ALIGNMENT ((size_t)8)

/* gumbo cannot survive a failed allocation, and frees its tree by recursion. So it gets an arena
 * that ends the process at its budget, and is dropped whole. */
static struct {
    buf blocks; /* Of char *. The first is kept from page to page. */
    char *next, *end, *last;
    size_t left;
} arena;

static void *allocate(void *context, size_t size)
{
    (void)context;
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > (size_t)(arena.end - arena.next)) {
        size_t bytes = MAX(size, BLOCK_BYTES);
        char *block = bytes <= arena.left ? malloc(bytes) : NULL;
        if (!block)
            _exit(EXIT_OVER_MEMORY);
        BUF_PUSH(&arena.blocks, block);
        arena.left -= bytes;
        arena.next = block;
        arena.end = block + bytes;
    }
    arena.last = arena.next;
    arena.next += size;
    return arena.last;
}

static void release(void *context, void *pointer)
{
    (void)context;
    if (pointer && pointer == arena.last)
        arena.next = arena.last;
}

static void keep_blocks(size_t count)
{
    while (BUF_COUNT(arena.blocks, char *) > count) {
        arena.blocks.len -= sizeof(char *);
        free(BUF_ITEMS(arena.blocks, char *)[BUF_COUNT(arena.blocks, char *)]);
    }
    arena.next = arena.blocks.len ? BUF_ITEMS(arena.blocks, char *)[0] : NULL;
    arena.end = arena.next ? arena.next + BLOCK_BYTES : NULL;
    arena.last = NULL;
}

void tree_release(void)
{
    keep_blocks(0);
    buf_free(&arena.blocks);
}

node *tree_parse(span html, size_t most_bytes)
{
    keep_blocks(1);
    arena.left = most_bytes;
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.max_errors = 0;
    return gumbo_parse_with_options(&options, html.len ? html.ptr : "", html.len)->root;
}

bool node_is_element(node *n)
{
    return n->type == GUMBO_NODE_ELEMENT || n->type == GUMBO_NODE_TEMPLATE;
}

static node *child_at(node *parent, size_t index)
{
    const GumboVector *children = &parent->v.element.children;
    return index < children->length ? children->data[index] : NULL;
}

bool walk_next(walk *w)
{
    bool descends = w->at && !w->leaving && !w->skip && node_is_element(w->at);
    w->skip = false;
    if (!w->at) {
        w->at = w->root;
        return w->at != NULL;
    }
    if (!descends && w->at == w->root)
        return false;
    node *parent = descends ? w->at : w->at->parent;
    node *next = child_at(parent, descends ? 0 : w->at->index_within_parent + 1);
    w->leaving = !next;
    w->at = next ? next : parent;
    return true;
}

GumboTag node_tag(node *n)
{
    return node_is_element(n) ? n->v.element.tag : GUMBO_TAG_LAST;
}

span node_text(node *n)
{
    bool is_text =
        n->type == GUMBO_NODE_TEXT || n->type == GUMBO_NODE_WHITESPACE || n->type == GUMBO_NODE_CDATA;
    return span_of(is_text ? n->v.text.text : "");
}

span node_attribute(node *n, const char *name)
{
    const GumboAttribute *found =
        node_is_element(n) ? gumbo_get_attribute(&n->v.element.attributes, name) : NULL;
    return found ? span_of(found->value) : (span){0};
}

bool node_is_unseen(node *n)
{
    switch (node_tag(n)) {
    case GUMBO_TAG_HEAD:
    case GUMBO_TAG_TITLE:
    case GUMBO_TAG_SCRIPT:
    case GUMBO_TAG_STYLE:
    case GUMBO_TAG_TEMPLATE:
    case GUMBO_TAG_IFRAME:
    case GUMBO_TAG_NOEMBED:
    case GUMBO_TAG_NOFRAMES:
    case GUMBO_TAG_DESC:
    case GUMBO_TAG_DATALIST:
    case GUMBO_TAG_RP:
        return true;
    default:
        return false;
    }
}

int node_breaks(node *n)
{
    switch (node_tag(n)) {
    case GUMBO_TAG_P:
    case GUMBO_TAG_H1:
    case GUMBO_TAG_H2:
    case GUMBO_TAG_H3:
    case GUMBO_TAG_H4:
    case GUMBO_TAG_H5:
    case GUMBO_TAG_H6:
    case GUMBO_TAG_PRE:
    case GUMBO_TAG_BLOCKQUOTE:
    case GUMBO_TAG_HR:
    case GUMBO_TAG_TABLE:
    case GUMBO_TAG_DL:
    case GUMBO_TAG_FIGURE:
        return 2;
    case GUMBO_TAG_DIV:
    case GUMBO_TAG_BR:
    case GUMBO_TAG_LI:
    case GUMBO_TAG_UL:
    case GUMBO_TAG_OL:
    case GUMBO_TAG_TR:
    case GUMBO_TAG_DT:
    case GUMBO_TAG_DD:
    case GUMBO_TAG_SECTION:
    case GUMBO_TAG_ARTICLE:
    case GUMBO_TAG_NAV:
    case GUMBO_TAG_ASIDE:
    case GUMBO_TAG_HEADER:
    case GUMBO_TAG_FOOTER:
    case GUMBO_TAG_MAIN:
    case GUMBO_TAG_FORM:
    case GUMBO_TAG_FIELDSET:
    case GUMBO_TAG_LEGEND:
    case GUMBO_TAG_ADDRESS:
    case GUMBO_TAG_CAPTION:
    case GUMBO_TAG_FIGCAPTION:
    case GUMBO_TAG_DETAILS:
    case GUMBO_TAG_SUMMARY:
    case GUMBO_TAG_CENTER:
    case GUMBO_TAG_OPTION:
    case GUMBO_TAG_MENU:
    case GUMBO_TAG_HGROUP:
    case GUMBO_TAG_TEXTAREA:
        return 1;
    default:
        return 0;
    }
}

bool node_is_struck(node *n)
{
    return node_tag(n) == GUMBO_TAG_DEL || node_tag(n) == GUMBO_TAG_S || node_tag(n) == GUMBO_TAG_STRIKE;
}

bool node_is_exponent(node *n)
{
    span text = node_tag(n) == GUMBO_TAG_SUP ? node_first_text(n) : SPAN("");
    return text.len && (is_digit(text.ptr[0]) || text.ptr[0] == '-' || span_begins(text, "\xe2\x88\x92"));
}

span node_first_text(node *root)
{
    for (walk w = walk_from(root); walk_next(&w);)
        if (node_text(w.at).len)
            return node_text(w.at);
    return SPAN("");
}

node *node_find(node *root, GumboTag wanted)
{
    for (walk w = walk_from(root); walk_next(&w);)
        if (w.at != root && node_tag(w.at) == wanted)
            return w.at;
    return NULL;
}

bool outline_resolve(const outline *o, span reference, buf *out)
{
    return reference.ptr && url_parse(reference, &o->base, o->encoding, out) == URL_OK;
}
