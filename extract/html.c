/* From a page to the parts that are wanted of it. */
#include "extract/formats.h"

#include "extract/budget.h"
#include "extract/builder.h"
#include "extract/byline.h"
#include "extract/items.h"
#include "extract/main_content.h"
#include "extract/markdown.h"
#include "extract/microdata.h"
#include "extract/picks.h"
#include "extract/repair.h"
#include "extract/text.h"
#include "extract/tidy.h"
#include "parser/formats.h"

#define MOST_GROWTH 8
#define MOST_REPAIRED_BYTES (4 * MIB)
#define WANTS_BLOCKS (WANT_MAIN_CONTENT | WANT(PART_MAIN_TEXT) | WANT_BYLINE)

static span base_reference(node *root, buf *room)
{
    EACH_DESCENDANT (root, n)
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

static void read_blocks(node *root, bool wants_byline, extraction *out)
{
    page_blocks blocks;
    blocks_find(root, &blocks);
    flag_asides(&TRAINED_MODEL, root, &blocks);
    if (wants_byline)
        find_byline(
            root, &blocks,
            &(byline){&out->parts[PART_HEADLINE], &out->parts[PART_AUTHOR], &out->parts[PART_PUBLISHED]});
    blocks_free(&blocks);
}

static void write_items(const outline *page, buf *out)
{
    json_t *items = json_array();
    items_from_json_ld(page->root, items);
    items_from_microdata(page, items);
    items_from_open_graph(page, items);
    json_write(items, out);
    json_decref(items);
}

static void write_texts(outline shown, wanted want, size_t most_bytes, extraction *out)
{
    buf *parts = out->parts;
    bool is_picked = picks_flag(want.picks, shown.root);
    shown.omitted |= NODE_DROPPED | NODE_NOT_KEPT;
    outline main = shown;
    main.omitted |= is_picked ? 0 : NODE_ASIDE;
    shown = want.parts & WANT_MAIN_CONTENT ? main : shown;
    shown.omits_links = want.parts & WANT_NO_LINKS;
    if (want.parts & WANT(PART_MAIN_TEXT))
        write_text(&main, main.root, &parts[PART_MAIN_TEXT]);
    if (want.parts & WANT(PART_TEXT))
        write_text(&shown, shown.root, &parts[PART_TEXT]);
    if ((want.parts & WANT(PART_MARKDOWN)) &&
        !write_markdown(&shown, most_bytes, &parts[PART_MARKDOWN],
                        want.parts & WANT(PART_HEADINGS) ? &parts[PART_HEADINGS] : NULL)) {
        parts[PART_MARKDOWN].len = 0;
        buf_add_text(&out->problem, "its Markdown would be many times its own size");
    }
    for (part p = 0; p < PART_LINKS; p++)
        replace_controls(&parts[p]);
}

static void write_parts(const outline *page, wanted want, size_t page_bytes, extraction *out)
{
    size_t most_bytes = MIB + MOST_GROWTH * page_bytes;
    if (want.parts & WANTS_BLOCKS)
        read_blocks(page->root, want.parts & WANT_BYLINE, out);
    write_texts(*page, want, most_bytes, out);
    if (want.parts & WANT(PART_LINKS))
        write_links(page, &out->parts[PART_LINKS]);
    if (want.parts & WANT(PART_PICKED))
        picks_write(want.picks, page, most_bytes, &out->parts[PART_PICKED]);
    if (out->parts[PART_PICKED].len > most_bytes && !out->problem.len)
        buf_add_text(&out->problem, "what is selected would be many times its own size");
    if (want.parts & WANT(PART_ITEMS))
        write_items(page, &out->parts[PART_ITEMS]);
}

bool html_extract(const document *doc, wanted want, effort how, extraction *out)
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
        write_parts(&(outline){root, html_base(doc, base_reference(root, &room), &base), encoding,
                               NODE_UNSEEN, doc->is_rendered},
                    want, html.len, out);
    }
    tree_free(&t);
    buf_free(&decoded);
    buf_free(&base);
    buf_free(&room);
    return is_built;
}
