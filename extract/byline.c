#include "extract/byline.h"

#include "extract/dates.h"
#include "extract/items.h"
#include "extract/text.h"
#include "parser/references.h"

#define MOST_NAME_BYTES 80
#define MOST_NAME_WORDS 6
#define MOST_BYLINE_BYTES 200
#define MOST_LABEL_BYTES 26 /* "Published on: Wednesday, " */
#define BLOCKS_BEFORE 4     /* Around the headline, in which a byline is looked for. */
#define BLOCKS_AFTER 14
/* The elements around a name or a date are read again for each, so that work is bounded. */
#define MOST_REVIEW_LEVELS 12
#define MOST_ATTRIBUTE_BYTES 1000
/* Of a heading to the title: an <h1>, one of a lower rank, and one that is a link. */
#define LEAST_LIKENESS 0.25F
#define LEAST_LOWER_LIKENESS 0.7F
#define LEAST_LINKED_LIKENESS 0.9F

typedef struct {
    node *root;
    const page_blocks *blocks;
    json_t *items;
    node *near, *near_end; /* The stretch around the headline. */
    uint32_t first_near, end_near;
    buf room;
} page;

static bool is_review(node *n)
{
    return node_attributes(n).len <= MOST_ATTRIBUTE_BYTES &&
           (span_among(node_attribute(n, "itemprop"), "review reviews") ||
            span_ends(node_attribute(n, "itemtype"), "/review"));
}

/* A review on the page has its own author and date. One that holds the headline is the page. */
static bool is_in_review(const page *p, node *n)
{
    node *headline =
        p->blocks->headline == UINT32_MAX ? p->root : block_at(p->blocks, p->blocks->headline)->first_text;
    for (int level = 0; level < MOST_REVIEW_LEVELS && (headline < n || headline >= node_end(n));
         level++, n = node_parent(n))
        if (is_review(n))
            return true;
    return false;
}

/* The content of the first <meta> with one of the names. */
static span meta(page *p, const char *names)
{
    EACH_DESCENDANT (p->root, n)
        if (n->tag == GUMBO_TAG_META && span_trim(node_attribute(n, "content")).len &&
            (span_among(node_attribute(n, "name"), names) ||
             span_among(node_attribute(n, "property"), names) ||
             span_among(node_attribute(n, "itemprop"), names)) &&
            !is_in_review(p, n))
            return node_value(n, "content", &p->room);
    return SPAN("");
}

static span type_of(const json_t *item)
{
    const json_t *type = json_object_get(item, "@type");
    return json_span(json_is_array(type) ? json_array_get(type, 0) : type);
}

/* An article's word counts before a page's. A review or a video on the page has none. */
static json_t *from_items(const page *p, const char *name)
{
    size_t i;
    json_t *item, *of_page = NULL;
    json_array_foreach (p->items, i, item) {
        span type = type_of(item);
        json_t *value = json_object_get(item, name);
        value = value ? value : json_object_get(json_object_get(item, "mainEntity"), name);
        if (value && (span_ends(type, "article") || span_ends(type, "posting") ||
                      span_among(type, "recipe qapage report")))
            return value;
        of_page = of_page || span_among(type, "videoobject imageobject comment") ? of_page : value;
    }
    return of_page;
}

static span text_of(page *p, node *element)
{
    p->room.len = 0;
    if (element->size <= 2 * MOST_BYLINE_BYTES)
        write_text(&(outline){.omitted = NODE_UNSEEN}, element, &p->room);
    return buf_span(&p->room);
}

static span text_of_block(page *p, uint32_t index)
{
    p->room.len = 0;
    if (block_at(p->blocks, index)->sums[SUM_BYTES] <= MOST_BYLINE_BYTES &&
        !is_in_review(p, block_at(p->blocks, index)->first_text))
        block_add_text(block_at(p->blocks, index), &p->room);
    return buf_span(&p->room);
}

static span before_any(span text, const char *const *separators)
{
    for (; *separators; separators++)
        text = span_first(text, span_search(text, *separators));
    return span_trim(text);
}

static span title_of(page *p)
{
    node *title = node_find(p->root, GUMBO_TAG_TITLE);
    return title && title->size > 1 ? node_text(title + 1) : SPAN("");
}

static span next_part(span *title)
{
    static const char *const separators[] = {" | ", " - ", " – ", " — ", " :: ", " · ", " » ", NULL};
    span part = before_any(*title, separators);
    *title = span_after(*title, (size_t)(span_end(part) - title->ptr) + 1);
    span_cut(title, ' ');
    return part;
}

/* Many a site has its own name as the first heading of every page, and at the end of every title. */
static bool names_the_site(page *p, span text)
{
    span title = span_trim(title_of(p));
    bool ends_title = title.len > text.len + 3 && span_equal(span_after(title, title.len - text.len), text) &&
                      !span_equal(span_first(title, text.len), text);
    return ends_title || span_equal(text, span_trim(meta(p, "og:site_name")));
}

/* "Tides | Harbour News" and "Harbour News - Why the tides turn": the longest part, unless the site says that
 * this is its name. */
static span without_site(span title, span site)
{
    span best = {0};
    while (title.len) {
        span part = next_part(&title);
        bool is_longer = part.len > best.len + best.len / 2;
        best = !best.len || span_equal(best, site) || (is_longer && !span_equal(part, site)) ? part : best;
    }
    return best;
}

static void add_declared_headline(page *p, buf *out)
{
    buf site = {0};
    buf_add(&site, span_trim(meta(p, "og:site_name")));
    p->room.len = 0;
    references_decode(json_span(from_items(p, "headline")), false, &p->room);
    span text = p->room.len ? buf_span(&p->room) : meta(p, "og:title twitter:title");
    buf_add_collapsed(out, without_site(text.len ? text : title_of(p), buf_span(&site)));
    buf_free(&site);
}

static bool names_the_page(page *p, const unit *heading, span text, span declared)
{
    if (!declared.len || span_equal(text, declared))
        return true;
    if (names_the_site(p, text))
        return false;
    float likeness = heading->sums[SUM_TITLE_LIKENESS];
    if (heading->sums[SUM_LINKED_BYTES] > heading->sums[SUM_BYTES] / 2)
        return likeness >= LEAST_LINKED_LIKENESS;
    if (node_tag(heading->holder) != GUMBO_TAG_H1)
        return likeness >= LEAST_LOWER_LIKENESS;
    return likeness >= LEAST_LIKENESS || names_the_site(p, declared);
}

static void find_headline(page *p, buf *out)
{
    const unit *heading = p->blocks->headline == UINT32_MAX ? NULL : block_at(p->blocks, p->blocks->headline);
    buf declared = {0};
    add_declared_headline(p, &declared);
    if (heading)
        block_add_text(heading, out);
    if (!out->len || !names_the_page(p, heading, buf_span(out), buf_span(&declared)))
        buf_swap(out, &declared);
    buf_free(&declared);
}

static span without_label(span text)
{
    static const char *const labels[] = {"written by", "posted by", "words by", "reviewed by", "started by",
                                         "author:",    "authors:",  "by:",      "by ",         "by\n",
                                         "by\xc2\xa0", "von ",      "par ",     "por "};
    text = span_trim(text);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (span_begins(text, labels[i]))
            return span_trim(span_after(text, strlen(labels[i])));
    return text;
}

static bool add_name(span text, buf *out)
{
    static const char *const ends[] = {"\n",  "|",   "•",   "·", " on ",     " in ",       " - ",
                                       " – ", " — ", " / ", "(", " updated", " published", NULL};
    span name = without_label(text);
    name = before_any(span_after(name, span_begins(name, ":")), ends);
    unsigned words = 0, names = 1;
    for (size_t i = 0; i < name.len; i++)
        names += name.ptr[i] == ',';
    for (span rest = name; span_word(&rest).len;)
        words++;
    name.len -= span_ends(name, ",");
    buf date = {0};
    bool is_name = name.len >= 2 && name.len <= names * MOST_NAME_BYTES && words <= names * MOST_NAME_WORDS &&
                   !span_begins(name, "http") && !span_has(name, '{') && !span_is_digits(name) &&
                   !date_find(name, &date) &&
                   !span_among(name, "by author authors admin administrator unknown null undefined");
    if (is_name) {
        buf_add_text(out, out->len ? ", " : "");
        buf_add_collapsed(out, name);
    }
    buf_free(&date);
    return is_name;
}

static void add_person(page *p, const json_t *person, buf *out)
{
    size_t i;
    json_t *item;
    const json_t *name = json_is_object(person) ? json_object_get(person, "name") : person;
    json_array_foreach (p->items, i, item)
        if (!name && json_equal(json_object_get(item, "@id"), json_object_get(person, "@id")))
            name = json_object_get(item, "name");
    p->room.len = 0;
    references_decode(json_span(name), false, &p->room);
    add_name(buf_span(&p->room), out);
}

static bool author_from_items(page *p, bool takes_firms, buf *out)
{
    size_t i;
    json_t *authors = from_items(p, "author"), *person;
    json_array_foreach (authors, i, person)
        if (takes_firms || !span_is(type_of(person), "organization"))
            add_person(p, person, out);
    if (authors && !json_is_array(authors) && (takes_firms || !span_is(type_of(authors), "organization")))
        add_person(p, authors, out);
    return out->len;
}

static bool names_author(node *n)
{
    static const char *const words[] = {"author", "byline", "username", "creator", "writer"};
    span names[] = {node_attribute(n, "class"), node_attribute(n, "rel"), node_attribute(n, "itemprop"),
                    node_attribute(n, "data-testid"), node_attribute(n, "href")};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t j = 0; j < COUNT_OF(words); j++)
            if (span_search(names[i], words[j]) < names[i].len &&
                span_search(names[i], "authorit") == names[i].len)
                return true;
    return false;
}

/* The innermost of those that say so is the name alone. */
static bool author_from_markup(page *p, node *from, node *end, buf *out)
{
    for (node *n = from; n < end; n = n->flags & NODE_UNSEEN ? node_end(n) : n + 1) {
        if (n->size == 1 || n->size > MOST_BYLINE_BYTES || !names_author(n) || is_in_review(p, n))
            continue;
        EACH_DESCENDANT (n, inner)
            if (inner->size > 1 && inner->size <= 6 &&
                (inner->tag == GUMBO_TAG_A ||
                 span_search(node_attributes(inner), "name") < node_attributes(inner).len) &&
                add_name(text_of(p, inner), out))
                return true;
        if (add_name(text_of(p, n), out))
            return true;
        n = node_end(n) - 1;
    }
    return false;
}

static bool author_from_text(page *p, buf *out)
{
    for (uint32_t i = p->first_near; i < p->end_near; i++) {
        span text = text_of_block(p, i);
        size_t at = span_search(text, " by ");
        bool is_label = span_is(text, "by") || span_is(text, "written by") || span_is(text, "author");
        text = is_label && i + 1 < p->end_near                 ? text_of_block(p, i + 1)
               : at < text.len && span_search(text, "20") < at ? span_after(text, at)
                                                               : text;
        span name = without_label(text);
        if (i != p->blocks->headline && (is_label || name.len < span_trim(text).len) && name.len &&
            !(name.ptr[0] >= 'a' && name.ptr[0] <= 'z') && add_name(name, out))
            return true;
    }
    return false;
}

static bool find_author(page *p, buf *out)
{
    return author_from_items(p, false, out) ||
           add_name(
               meta(p, "author article:author dc.creator parsely-author sailthru.author citation_author"),
               out) ||
           author_from_markup(p, p->near, p->near_end, out) || author_from_text(p, out) ||
           author_from_items(p, true, out);
}

static bool date_from_markup(page *p, node *from, node *end, buf *out)
{
    for (node *n = from; n < end; n++) {
        bool is_date = n->tag == GUMBO_TAG_TIME || span_is(node_attribute(n, "itemprop"), "datePublished");
        if (is_date && !is_in_review(p, n) &&
            (date_find(node_attribute(n, "datetime"), out) || date_find(node_attribute(n, "content"), out) ||
             date_find(text_of(p, n), out)))
            return true;
    }
    return false;
}

/* As after "Join us on", where the date is that of something else. A byline has a name or a label there. */
static bool ends_as_phrase(span text)
{
    span last = SPAN(""), before_last = SPAN("");
    for (span word; (word = span_word(&text)).len; last = word) {
        if (span_among(word, "by posted published written updated modified edited reviewed created submitted "
                             "added asked started released"))
            return false;
        before_last = last;
    }
    return span_among(last, "until till before after from through ends starts begins") ||
           (span_is(last, "on") && before_last.len && before_last.ptr[0] >= 'a' && before_last.ptr[0] <= 'z');
}

static bool date_from_text(page *p, buf *out)
{
    for (uint32_t i = p->first_near; i < p->end_near; i++) {
        const float *sums = block_at(p->blocks, i)->sums;
        if (i == p->blocks->headline || (sums[SUM_PROSE_BYTES] && sums[SUM_SENTENCES]))
            continue;
        span text = text_of_block(p, i);
        const char *date = date_find(text, out);
        if (date && !ends_as_phrase(span_between(text.ptr, date)))
            return true;
        out->len = 0;
    }
    return false;
}

static bool date_from_label(page *p, buf *out)
{
    for (uint32_t i = p->first_near; i < p->end_near; i++) {
        span text = text_of_block(p, i);
        text = span_after(text, MIN(span_search(text, "published"), span_search(text, "posted")));
        const char *date = i == p->blocks->headline ? NULL : date_find(text, out);
        if (date && date - text.ptr <= MOST_LABEL_BYTES)
            return true;
        out->len = 0;
    }
    return false;
}

/* The first date may be that of an update, so one that is called the day of publishing counts before it. */
static bool date_near_headline(page *p, buf *out)
{
    buf labelled = {0};
    if (!date_from_markup(p, p->near, p->near_end, out))
        date_from_text(p, out);
    if (date_from_label(p, &labelled) && !span_starts(buf_span(out), buf_span(&labelled)))
        buf_swap(out, &labelled);
    buf_free(&labelled);
    return out->len;
}

static bool find_published(page *p, buf *out)
{
    return date_find(json_span(from_items(p, "datePublished")), out) ||
           date_find(meta(p, "article:published_time datePublished date pubdate publishdate publish_date "
                             "publish-date published_time dc.date dcterms.created "
                             "dc.date.issued parsely-pub-date sailthru.date citation_publication_date "
                             "og:published_time"),
                     out) ||
           date_find(json_span(from_items(p, "dateCreated")), out) || date_near_headline(p, out);
}

void find_byline(node *root, const page_blocks *blocks, const byline *out)
{
    page p = {root, blocks, json_array(), root, root};
    if (blocks->headline != UINT32_MAX) {
        p.first_near = blocks->headline - MIN(blocks->headline, BLOCKS_BEFORE);
        p.end_near = MIN(blocks->headline + 1 + BLOCKS_AFTER, block_count(blocks));
        p.near = p.first_near ? block_at(blocks, p.first_near - 1)->last_text : root;
        p.near_end = block_at(blocks, p.end_near - 1)->last_text;
    }
    items_from_json_ld(root, p.items);
    find_headline(&p, out->headline);
    find_author(&p, out->author);
    find_published(&p, out->published);
    json_decref(p.items);
    buf_free(&p.room);
}
