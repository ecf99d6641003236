#include "extract/items.h"

#define MOST_NESTED_LISTS 8

/* Sites wrap it in comments or CDATA, and leave line ends in its strings and commas after its last members.
 */
static json_t *read_forgivingly(span text)
{
    text = span_after(text, span_begins(span_trim(text), "[") ? 0
                            : span_search(text, "CDATA[") < span_index(text, '{')
                                ? span_search(text, "CDATA[") + strlen("CDATA[")
                                : 0);
    text = span_after(text, MIN(span_index(text, '{'), span_index(text, '[')));
    buf mended = {0};
    bool in_string = false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        span next = c == ',' && !in_string ? span_trim_start(span_after(text, i + 1)) : SPAN("");
        if (in_string && (unsigned char)c < ' ')
            buf_printf(&mended, "\\u%04x", c ? c : ' ');
        else if (!span_begins(next, "}") && !span_begins(next, "]"))
            buf_add(&mended, span_first(span_after(text, i), 1 + (in_string && c == '\\')));
        i += in_string && c == '\\';
        in_string ^= c == '"';
    }
    json_t *value = json_loadb(buf_span(&mended).ptr, mended.len, JSON_DISABLE_EOF_CHECK, NULL);
    buf_free(&mended);
    return value;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void add_flat(json_t *value, json_t *items, int depth)
{
    size_t i;
    json_t *graph = json_object_get(value, "@graph"), *member;
    if (depth == MOST_NESTED_LISTS)
        return;
    json_array_foreach (value, i, member)
        add_flat(member, items, depth + 1);
    if (graph) {
        json_incref(graph);
        json_object_del(value, "@graph");
    }
    if (json_is_object(value) && (!graph || json_object_get(value, "@type")))
        json_array_append(items, value);
    if (graph)
        add_flat(graph, items, depth + 1);
    json_decref(graph);
}

void items_from_json_ld(node *root, json_t *items)
{
    EACH_DESCENDANT (root, n) {
        if (n->tag != GUMBO_TAG_SCRIPT || n->size == 1 ||
            !span_begins(span_trim(node_attribute(n, "type")), "application/ld"))
            continue;
        json_t *value = read_forgivingly(node_text(n + 1));
        add_flat(value, items, 0);
        json_decref(value);
    }
}
