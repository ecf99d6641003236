/* From a page to the parts that are wanted of it. */
#include "extract/formats.h"

#include "extract/budget.h"
#include "extract/builder.h"
#include "extract/byline.h"
#include "extract/main_content.h"
#include "extract/markdown.h"
#include "extract/repair.h"
#include "extract/text.h"
#include "extract/tidy.h"
#include "parser/formats.h"

#define MARKDOWN_GROWTH 8
#define MOST_REPAIRED_BYTES (4 * MIB)
#define WANTS_BLOCKS (WANT_MAIN_CONTENT | WANT(PART_MAIN_TEXT) | WANT_BYLINE)

static span base_reference(node *root, buf *room)
{
    EACH_DESCENDANT(root, n)
    if (n->tag == GUMBO_TAG_BASE && node_attribute(n, "href").ptr)
        return node_value(n, "href", room);
    return SPAN("");
}

static size_t control_length(span text, size_t at)
{
    unsigned char c = (unsigned char)text.ptr[at];
    if (c == 0xc2)
        return at + 1 < text.len && (unsigned char)text.ptr[at + 1] < 0xa0 ? 2 : 0;
    return c == 0x7f || (c < ' ' && !is_space((char)c));
}

/* Without a branch, so that it is vectorized. */
static bool may_have_controls(span text)
{
    const uint8_t *c = (const uint8_t *)text.ptr;
    uint8_t found = text.len && control_length(text, text.len - 1);
    for (size_t i = 0; i + 1 < text.len; i++)
        found |= ((c[i] < ' ') & (c[i] != '\n') & (c[i] != '\t')) | (c[i] == 0x7f) |
                 ((c[i] == 0xc2) & (c[i + 1] < 0xa0));
    return found;
}

/* They could command a terminal. */
static void replace_controls(buf *text)
{
    span all = buf_span(text);
    if (!may_have_controls(all))
        return;
    buf clean = {0};
    for (size_t len, from = 0, at = 0; at <= all.len; at += MAX(len, 1)) {
        if (!(len = at < all.len ? control_length(all, at) : 0) && at < all.len)
            continue;
        buf_add(&clean, span_between(all.ptr + from, all.ptr + at));
        buf_add_text(&clean, len ? "\xef\xbf\xbd" : "");
        from = at + len;
    }
    buf_swap(text, &clean);
    buf_free(&clean);
}

static void read_blocks(node *root, unsigned wanted, extraction *out)
{
    page_blocks blocks;
    blocks_find(root, &blocks);
    flag_asides(&TRAINED_MODEL, root, &blocks);
    if (wanted & WANT_BYLINE)
        find_byline(
            root, &blocks,
            &(byline){&out->parts[PART_HEADLINE], &out->parts[PART_AUTHOR], &out->parts[PART_PUBLISHED]});
    blocks_free(&blocks);
}

static void write_parts(outline whole, unsigned wanted, size_t page_bytes, extraction *out)
{
    outline main = whole;
    main.omitted |= NODE_ASIDE;
    const outline *shown = wanted & WANT_MAIN_CONTENT ? &main : &whole;
    if (wanted & WANTS_BLOCKS)
        read_blocks(whole.root, wanted, out);
    if (wanted & WANT(PART_MAIN_TEXT))
        write_text(&main, main.root, &out->parts[PART_MAIN_TEXT]);
    if (wanted & WANT(PART_TEXT))
        write_text(shown, shown->root, &out->parts[PART_TEXT]);
    if ((wanted & WANT(PART_MARKDOWN)) &&
        !write_markdown(shown, MIB + MARKDOWN_GROWTH * page_bytes, &out->parts[PART_MARKDOWN])) {
        out->parts[PART_MARKDOWN].len = 0;
        buf_add_text(&out->problem, "its Markdown would be many times its own size");
    }
    for (part p = 0; p < PART_LINKS; p++)
        replace_controls(&out->parts[p]);
    if (wanted & WANT(PART_LINKS))
        write_links(&whole, &out->parts[PART_LINKS]);
}

bool html_extract(const document *doc, unsigned wanted, effort how, extraction *out)
{
    buf decoded = {0}, base = {0}, room = {0};
    tree t = {0};
    const charset *encoding;
    span html = html_as_utf8(doc, &encoding, &decoded);
    bool is_xml = span_ends(doc->media_type, "+xml"), is_built = true;
    if (how == IN_CHILD)
        tree_build_with_gumbo(html, is_xml, repair_memory_budget(html.len), &t);
    else
        is_built = tree_build(html, is_xml, &t) || how == LAST_RESORT || html.len > MOST_REPAIRED_BYTES;
    if (is_built) {
        tree_tidy(&t);
        node *root = tree_node(&t, 0);
        write_parts((outline){root, html_base(doc, base_reference(root, &room), &base), encoding,
                              NODE_UNSEEN | NODE_DROPPED},
                    wanted, html.len, out);
    }
    tree_free(&t);
    buf_free(&decoded);
    buf_free(&base);
    buf_free(&room);
    return is_built;
}
