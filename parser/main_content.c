/* Tells a page's own content from the menus, footers and banners around it. */
#include "parser/tree.h"

#define MENU_LEAST_LINKS 3
#define MENU_LINK_PERCENT 75

typedef struct {
    size_t text, linked_text, links;
} measure;

static measure measure_of(node *root)
{
    measure m = {0};
    int open_links = 0;
    for (walk w = walk_from(root); walk_next(&w);) {
        w.skip = !w.leaving && node_is_unseen(w.at);
        if (node_tag(w.at) == GUMBO_TAG_A) {
            open_links += w.leaving ? -1 : 1;
            m.links += w.leaving;
        }
        size_t len = span_trim(node_text(w.at)).len;
        m.text += len;
        m.linked_text += open_links ? len : 0;
    }
    return m;
}

void outline_find_main(outline *o)
{
    node *main = NULL, *article = NULL;
    size_t articles = 0;
    for (walk w = walk_from(o->root); !main && walk_next(&w);) {
        if (w.leaving || (w.skip = node_is_unseen(w.at) || node_attribute(w.at, "hidden").ptr))
            continue;
        if (node_tag(w.at) == GUMBO_TAG_MAIN || span_is(node_attribute(w.at, "role"), "main"))
            main = w.at;
        if (node_tag(w.at) == GUMBO_TAG_ARTICLE && !articles++)
            article = w.at;
    }
    o->main_only = true;
    o->total_text = measure_of(o->root).text;
    node *marked = main ? main : articles == 1 ? article : NULL;
    size_t text = marked ? measure_of(marked).text : 0;
    /* A lone <article> may be a teaser beside the real content. */
    o->root_is_marked = text && (main || text * 4 >= o->total_text);
    if (o->root_is_marked) {
        o->root = marked;
        o->total_text = text;
    }
}

static bool names_furniture(span names)
{
    while (names.len) {
        size_t len = 0;
        while (len < names.len && is_letter(names.ptr[len]))
            len++;
        if (len >= 3 &&
            span_among(span_first(names, len),
                       "nav navbar navigation navheader navfooter menu sidebar footer masthead breadcrumb "
                       "breadcrumbs banner cookie cookies consent gdpr newsletter share social advert ads "
                       "headerlink skip popup pagination"))
            return true;
        names = span_after(names, len + 1);
    }
    return false;
}

static bool is_within_article(node *n)
{
    for (; n; n = n->parent)
        if (node_tag(n) == GUMBO_TAG_ARTICLE || node_tag(n) == GUMBO_TAG_SECTION)
            return true;
    return false;
}

static bool is_marked_furniture(const outline *o, node *n)
{
    GumboTag tag = node_tag(n);
    if (tag == GUMBO_TAG_HEADER)
        return !o->root_is_marked && !is_within_article(n);
    return tag == GUMBO_TAG_NAV || tag == GUMBO_TAG_FOOTER || tag == GUMBO_TAG_BUTTON ||
           tag == GUMBO_TAG_SELECT || (tag == GUMBO_TAG_ASIDE && !o->root_is_marked) ||
           span_among(node_attribute(n, "role"),
                      "navigation banner contentinfo complementary search dialog alertdialog");
}

/* Names and link counts are only hints, so they never remove the bulk of a page. */
static bool looks_like_furniture(const outline *o, node *n)
{
    GumboTag tag = node_tag(n);
    bool is_box = tag == GUMBO_TAG_DIV || tag == GUMBO_TAG_UL || tag == GUMBO_TAG_TABLE;
    span id = node_attribute(n, "id");
    /* An id of several words is often made from a heading: "cookie-objects". */
    bool named = (is_box || tag == GUMBO_TAG_A || tag == GUMBO_TAG_ASIDE || tag == GUMBO_TAG_FORM) &&
                 (names_furniture(node_attribute(n, "class")) ||
                  (!o->root_is_marked && (names_furniture(id) || span_is(id, "header"))));
    if (!named && (!is_box || o->root_is_marked))
        return false;
    measure m = measure_of(n);
    return m.text * 2 < o->total_text &&
           (named || (m.links >= MENU_LEAST_LINKS && m.linked_text * 100 >= m.text * MENU_LINK_PERCENT));
}

bool outline_omits(const outline *o, node *n)
{
    if (node_is_unseen(n))
        return true;
    return o->main_only && n != o->root && node_is_element(n) &&
           (is_marked_furniture(o, n) || looks_like_furniture(o, n));
}
