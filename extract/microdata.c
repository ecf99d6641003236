#include "extract/microdata.h"

#include "extract/text.h"

#define MOST_NESTED_ITEMS 32
#define MOST_NAMES 4                /* Of one property. */
#define MOST_VALUE_BYTES (16 * MIB) /* Of a page. Properties within each other repeat their text. */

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

void items_from_microdata(const outline *page, json_t *items)
{
    struct {
        node *end;
        json_t *item;
    } open[MOST_NESTED_ITEMS];
    size_t depth = 0, bytes = 0;
    buf room = {0};
    for (node *n = page->root; n < node_end(page->root) && bytes < MOST_VALUE_BYTES; n++) {
        while (depth && n >= open[depth - 1].end)
            depth--;
        span names = depth ? span_trim(node_attribute(n, "itemprop")) : SPAN("");
        bool is_item = node_attribute(n, "itemscope").ptr && depth < MOST_NESTED_ITEMS;
        if (!is_item && !names.len)
            continue;
        json_t *value = is_item ? new_item(page, n, &room) : json_text(value_of(page, n, &room));
        bytes += room.len;
        if (!names.len)
            json_array_append(items, value);
        /* An item under several names would multiply with each level. */
        for (int i = 0; i < (is_item ? 1 : MOST_NAMES) && names.len; i++)
            add_property(open[depth - 1].item, span_word(&names), json_incref(value));
        if (is_item) {
            open[depth].end = node_end(n);
            open[depth++].item = value;
        }
        json_decref(value);
    }
    buf_free(&room);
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
