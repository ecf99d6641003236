#include "extract/repair.h"

#include "extract/open_elements.h"
#include "parser/tags.h"

#include <unistd.h>

#define BLOCK_BYTES MIB
#define ALIGNMENT ((size_t)8)

/* gumbo cannot survive a failed allocation, and frees its tree by recursion. So it gets an arena
 * that ends the process at its budget, and is dropped whole. */
typedef struct {
    buf blocks; /* Of char *. */
    char *next, *end, *last;
    size_t left;
} arena;

static void *allocate(void *context, size_t size)
{
    arena *a = context;
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > (size_t)(a->end - a->next)) {
        size_t bytes = MAX(size, BLOCK_BYTES);
        char *block = bytes <= a->left ? malloc(bytes) : NULL;
        if (!block)
            _exit(EXIT_OVER_MEMORY);
        BUF_PUSH(&a->blocks, block);
        a->left -= bytes;
        a->next = block;
        a->end = block + bytes;
    }
    a->last = a->next;
    a->next += size;
    return a->last;
}

static void release(void *context, void *pointer)
{
    arena *a = context;
    if (pointer && pointer == a->last)
        a->next = a->last;
}

/* What gumbo is given. It reads slowly, so it gets no code, and of each tag's attributes only those that bear
 * on the tree. A number stands for what was left out. */
typedef struct {
    buf markup;
    buf tags; /* Of tag. */
} skeleton;

static void add_start_tag(skeleton *s, const tag *t)
{
    bool is_code = t->kind == TAG_SCRIPT || t->kind == TAG_STYLE;
    /* Formatting elements that are alike count as one. */
    bool is_plain = !t->attributes.len && !t->content.len;
    buf_add_char(&s->markup, '<');
    buf_add(&s->markup, t->name);
    if (!is_plain)
        buf_printf(&s->markup, " n=%zu ", BUF_COUNT(s->tags, tag));
    if (span_is(t->name, "input") && span_is(tag_attribute(t, "type"), "hidden"))
        buf_add_text(&s->markup, "type=hidden ");
    buf_add_text(&s->markup, tag_is_self_closing(t) ? "/>" : ">");
    if (!is_plain)
        BUF_PUSH(&s->tags, *t);
    if (!is_code)
        buf_add(&s->markup, t->content);
    if (t->kind >= TAG_IFRAME && t->kind != TAG_PLAINTEXT && !t->is_foreign)
        buf_printf(&s->markup, "</%.*s>", SPAN_ARG(t->name));
}

static void make_skeleton(span html, bool is_xml, skeleton *s)
{
    tag_scanner scanner;
    tags_start(&scanner, html, SCAN_FASTEST);
    scanner.every_tag = true;
    scanner.is_xml = is_xml;
    const char *from = scanner.at;
    for (tag t; tags_next(&scanner, &t); from = scanner.at) {
        buf_add(&s->markup, span_between(from, t.name.ptr - 1));
        add_start_tag(s, &t);
    }
    buf_add(&s->markup, span_between(from, scanner.end));
}

static span keep(tree *t, span text)
{
    buf *room = tree_room(t, text.len);
    buf_add(room, text);
    return span_after(buf_span(room), room->len - text.len);
}

static uint32_t add_element(tree *out, uint32_t parent, const GumboElement *e, const skeleton *s)
{
    const GumboAttribute *number = gumbo_get_attribute(&e->attributes, "n");
    size_t at = number ? strtoul(number->value, NULL, 10) : SIZE_MAX;
    tag source = at < BUF_COUNT(s->tags, tag) ? BUF_ITEMS(s->tags, tag)[at]
                                              : (tag){.name = span_of(gumbo_normalized_tagname(e->tag))};
    GumboStringPiece written = e->original_tag;
    if (!source.name.len && written.length > 2) {
        gumbo_tag_from_original_text(&written);
        source.name = keep(out, (span){written.data, written.length});
    }
    uint32_t index = tree_add_element(out, parent, e->tag, source.name, source.attributes,
                                      e->tag_namespace == GUMBO_NAMESPACE_HTML ? 0 : NODE_FOREIGN);
    if (source.kind == TAG_SCRIPT || source.kind == TAG_STYLE)
        tree_add_text(out, index, source.content);
    return index;
}

static void copy_tree(const GumboNode *root, const skeleton *s, tree *out)
{
    uint32_t open[MOST_OPEN] = {0};
    size_t depth = 0;
    for (const GumboNode *n = root; n;) {
        bool is_element = n->type == GUMBO_NODE_ELEMENT || n->type == GUMBO_NODE_TEMPLATE;
        uint32_t parent = depth ? open[MIN(depth, MOST_OPEN) - 1] : 0,
                 index = is_element ? add_element(out, parent, &n->v.element, s) : 0;
        if (!is_element && n->type != GUMBO_NODE_COMMENT)
            tree_add_text(out, parent, keep(out, span_of(n->v.text.text)));
        if (is_element)
            tree_close_element(out, index);
        if (is_element && n->v.element.children.length) {
            if (depth++ < MOST_OPEN)
                open[depth - 1] = index;
            n = n->v.element.children.data[0];
            continue;
        }
        for (; n != root && n->index_within_parent + 1 == n->parent->v.element.children.length; n = n->parent)
            if (--depth < MOST_OPEN)
                tree_close_element(out, open[depth]);
        n = n == root ? NULL : n->parent->v.element.children.data[n->index_within_parent + 1];
    }
}

void tree_build_with_gumbo(span html, bool is_xml, size_t most_bytes, tree *out)
{
    arena memory = {.left = most_bytes};
    skeleton s = {0};
    out->source = html;
    make_skeleton(html, is_xml, &s);
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = &memory;
    options.max_errors = 0;
    copy_tree(gumbo_parse_with_options(&options, buf_span(&s.markup).ptr, s.markup.len)->root, &s, out);
    BUF_EACH (memory.blocks, char *, block)
        free(*block);
    buf_free(&memory.blocks);
    buf_free(&s.markup);
    buf_free(&s.tags);
}
