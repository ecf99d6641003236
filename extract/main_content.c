/* Tells a page's own content from the menus, footers and banners around it. */
#include "extract/tree.h"

#define MENU_LEAST_LINKS 3
#define MENU_LINK_PERCENT 75
#define FURNITURE_FLAG (1U << 30) /* Far above the parse flags that gumbo sets. */

typedef struct {
    size_t text, linked_text, links;
    int open_links, open_articles;
} measure;

typedef struct {
    node *element;
    size_t text;
} suspect;

/* Running totals of a walk. An element's measure is what they grow by between entering and leaving it. */
static void measure_step(measure *m, walk *w)
{
    w->skip = !w->leaving && node_is_unseen(w->at);
    if (node_tag(w->at) == GUMBO_TAG_A) {
        m->open_links += w->leaving ? -1 : 1;
        m->links += w->leaving;
    }
    if (node_tag(w->at) == GUMBO_TAG_ARTICLE || node_tag(w->at) == GUMBO_TAG_SECTION)
        m->open_articles += w->leaving ? -1 : 1;
    size_t len = w->at->type == GUMBO_NODE_WHITESPACE ? 0 : span_trim(node_text(w->at)).len;
    m->text += len;
    m->linked_text += m->open_links ? len : 0;
}

static size_t text_under(node *root)
{
    measure m = {0};
    for (walk w = walk_from(root); walk_next(&w);)
        measure_step(&m, &w);
    return m.text;
}

/* The element that the page itself marks as its content, or NULL. */
static node *find_marked(node *root)
{
    node *article = NULL;
    size_t articles = 0;
    for (walk w = walk_from(root); walk_next(&w);) {
        if (w.leaving || !node_is_element(w.at) ||
            (w.skip = node_is_unseen(w.at) || node_attribute(w.at, "hidden").ptr))
            continue;
        if (node_tag(w.at) == GUMBO_TAG_MAIN || span_is(node_attribute(w.at, "role"), "main"))
            return text_under(w.at) ? w.at : NULL;
        if (node_tag(w.at) == GUMBO_TAG_ARTICLE && !articles++)
            article = w.at;
    }
    /* A lone <article> may be a teaser beside the real content. */
    size_t text = articles == 1 ? text_under(article) : 0;
    return text && text * 4 >= text_under(root) ? article : NULL;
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

static bool is_marked_furniture(node *n, bool in_marked, bool in_article)
{
    GumboTag tag = node_tag(n);
    if (tag == GUMBO_TAG_HEADER)
        return !in_marked && !in_article;
    /* One that opens a panel is that panel's heading, such as a question among the frequently asked. */
    if (tag == GUMBO_TAG_BUTTON)
        return !node_attribute(n, "aria-controls").ptr &&
               (node_tag(n->parent) < GUMBO_TAG_H1 || node_tag(n->parent) > GUMBO_TAG_H6);
    return tag == GUMBO_TAG_NAV || tag == GUMBO_TAG_FOOTER || tag == GUMBO_TAG_SELECT ||
           (tag == GUMBO_TAG_ASIDE && !in_marked) ||
           span_among(node_attribute(n, "role"),
                      "navigation banner contentinfo complementary search dialog alertdialog");
}

static bool looks_like_furniture(node *n, const measure *m, bool in_marked)
{
    GumboTag tag = node_tag(n);
    bool is_box = tag == GUMBO_TAG_DIV || tag == GUMBO_TAG_UL || tag == GUMBO_TAG_TABLE;
    if (!is_box && tag != GUMBO_TAG_A && tag != GUMBO_TAG_ASIDE && tag != GUMBO_TAG_FORM)
        return false;
    if (names_furniture(node_attribute(n, "class")))
        return true;
    /* Within the content, an id is often made from a heading: "cookie-objects". */
    span id = node_attribute(n, "id");
    return !in_marked &&
           (names_furniture(id) || span_is(id, "header") ||
            (is_box && m->links >= MENU_LEAST_LINKS && m->linked_text * 100 >= m->text * MENU_LINK_PERCENT));
}

static void flag_as_furniture(node *n)
{
    ((GumboNode *)n)->parse_flags |= FURNITURE_FLAG;
}

static void flag_furniture(node *root, bool in_marked)
{
    measure total = {0};
    buf entered = {0}, suspects = {0};
    for (walk w = walk_from(root); walk_next(&w);) {
        measure_step(&total, &w);
        if (w.at == root || w.skip || !node_is_element(w.at))
            continue;
        if (!w.leaving) {
            BUF_PUSH(&entered, total);
            continue;
        }
        entered.len -= sizeof(measure);
        const measure *before = BUF_ITEMS(entered, measure) + BUF_COUNT(entered, measure);
        measure own = {total.text - before->text, total.linked_text - before->linked_text,
                       total.links - before->links};
        suspect found = {w.at, own.text};
        if (is_marked_furniture(w.at, in_marked, total.open_articles))
            flag_as_furniture(w.at);
        else if (looks_like_furniture(w.at, &own, in_marked))
            BUF_PUSH(&suspects, found);
    }
    /* Names and link counts are only hints, so they never remove the bulk of a page. */
    BUF_EACH (suspects, const suspect, s)
        if (s->text * 2 < total.text)
            flag_as_furniture(s->element);
    buf_free(&entered);
    buf_free(&suspects);
}

static bool has_text(const outline *o)
{
    for (walk w = walk_from(o->root); walk_next(&w);)
        if (!w.leaving && !(w.skip = outline_omits(o, w.at)) && span_trim(node_text(w.at)).len)
            return true;
    return false;
}

outline outline_of_main(const outline *whole)
{
    outline main = *whole;
    node *marked = find_marked(whole->root);
    main.root = marked ? marked : whole->root;
    main.main_only = true;
    flag_furniture(main.root, marked);
    return has_text(&main) ? main : *whole;
}

bool outline_omits(const outline *o, node *n)
{
    return node_is_unseen(n) || (o->main_only && (n->parse_flags & FURNITURE_FLAG));
}
