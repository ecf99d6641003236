#include "extract/microdata.h"

#include "extract/text.h"

#define MOST_NESTED_ITEMS 32
#define MOST_NAMES 4                /* Of one property. */
#define MOST_VALUE_BYTES (16 * MIB) /* Of a page. Properties within each other repeat their text. */
/* What itemref leads to may be read any number of times, so its nodes and values are charged to that budget.
 */
#define BYTES_A_NODE 16
#define BYTES_A_VALUE 256

/* A name that comes again gets a list. It takes the value. */
static void add_property(json_t *item, span name, json_t *value)
{
    json_t *key = json_text(name), *earlier = json_object_get(item, json_string_value(key));
    if (json_is_array(earlier))
        json_array_append_new(earlier, value);
    else
        json_put(item, json_string_value(key), earlier ? json_pack("[Oo]", earlier, value) : value);
    json_decref(key);
}

static json_t *new_item(const outline *page, node *n, buf *room)
{
    json_t *item = json_object();
    span types = node_value(n, "itemtype", room), type = span_word(&types);
    json_put(
        item, "@type",
        json_text_or_null(span_search(type, "schema.org/") < type.len ? span_after_last(type, '/') : type));
    room->len = 0;
    if (write_attribute(page, n, "itemid", room))
        json_put(item, "@id", json_text(buf_span(room)));
    return item;
}

static span value_of(const outline *page, node *n, buf *room)
{
    static const char *const holders[][2] = {{"a area link", "href"},
                                             {"audio embed iframe img source track video", "src"},
                                             {"object", "data"},
                                             {"data meter", "value"},
                                             {"time", "datetime"}};
    room->len = 0;
    bool is_found = write_attribute(page, n, "content", room);
    for (size_t i = 0; !is_found && i < COUNT_OF(holders); i++)
        is_found = span_among(node_name(n), holders[i][0]) && write_attribute(page, n, holders[i][1], room);
    if (!is_found)
        write_line(page, n, room);
    return buf_span(room);
}

typedef struct {
    const outline *page;
    json_t *items;
    json_t *places; /* Of the elements, by id. Made at the first itemref. */
    node *open[MOST_NESTED_ITEMS];
    size_t depth, references, bytes;
    buf room;
} item_reader;

static node *element_with_id(item_reader *r, span id)
{
    node *root = r->page->root;
    if (!r->places) {
        r->places = json_object();
        for (node *n = node_end(root) - 1; n > root; n--) {
            span own = node_attribute(n, "id");
            if (own.len)
                json_object_setn_new_nocheck(r->places, own.ptr, own.len, json_integer(n - root));
        }
    }
    json_t *place = json_object_getn(r->places, id.ptr, id.len);
    return place ? root + json_integer_value(place) : NULL;
}

static bool may_open(const item_reader *r, const node *n)
{
    for (size_t i = 0; i < r->depth; i++)
        if (r->open[i] == n) /* An itemref has led back to it. */
            return false;
    return r->depth < MOST_NESTED_ITEMS;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_NESTED_ITEMS bounds it. */
static void read_elements(item_reader *r, node *from, node *end, json_t *owner);

static void read_item(item_reader *r, node *n, json_t *item)
{
    r->open[r->depth++] = n;
    read_elements(r, n + 1, node_end(n), item);
    r->references++;
    for (span ids = node_attribute(n, "itemref"), id; (id = span_word(&ids)).len;) {
        node *other = element_with_id(r, id);
        r->bytes += id.len;
        if (other && (other < n || other >= node_end(n)))
            read_elements(r, other, node_end(other), item);
    }
    r->references--;
    r->depth--;
}

static void read_elements(item_reader *r, node *from, node *end, json_t *owner)
{
    for (node *n = from; n < end && r->bytes < MOST_VALUE_BYTES; n++) {
        r->bytes += r->references ? BYTES_A_NODE + node_attributes(n).len : 0;
        span names = owner ? span_trim(node_attribute(n, "itemprop")) : SPAN("");
        bool has_scope = node_attribute(n, "itemscope").ptr, is_item = has_scope && may_open(r, n);
        if (has_scope && r->references && (!is_item || !names.len)) { /* It is read in its own place. */
            n = node_end(n) - 1;
            continue;
        }
        if (!is_item && !names.len)
            continue;
        json_t *value = is_item ? new_item(r->page, n, &r->room) : json_text(value_of(r->page, n, &r->room));
        r->bytes += r->room.len + (r->references ? BYTES_A_VALUE : 0);
        if (!names.len)
            json_array_append(r->items, value);
        /* An item under several names would multiply with each level. */
        for (int i = 0; i < (is_item ? 1 : MOST_NAMES) && names.len; i++)
            add_property(owner, span_word(&names), json_incref(value));
        if (is_item) {
            read_item(r, n, value);
            n = node_end(n) - 1;
        }
        json_decref(value);
    }
}
/* NOLINTEND(misc-no-recursion) */

void items_from_microdata(const outline *page, json_t *items)
{
    item_reader r = {page, items};
    read_elements(&r, page->root, node_end(page->root), NULL);
    json_decref(r.places);
    buf_free(&r.room);
}

void items_from_open_graph(const outline *page, json_t *items)
{
    json_t *item = json_pack("{ss}", "@type", "OpenGraph");
    buf room = {0};
    EACH_DESCENDANT (page->root, n) {
        if (n->tag != GUMBO_TAG_META || !node_attribute(n, "content").ptr)
            continue;
        span name = node_attribute(n, node_attribute(n, "property").ptr ? "property" : "name");
        if (span_has(name, ':') && span_among(span_first(name, span_index(name, ':')),
                                              "og article product book profile music video"))
            add_property(item, span_after(name, span_begins(name, "og:") ? strlen("og:") : 0),
                         json_text(span_trim(node_value(n, "content", &room))));
    }
    if (json_object_size(item) > 1)
        json_array_append(items, item);
    json_decref(item);
    buf_free(&room);
}
