#include "extract/items.h"

#include <unicode/utf16.h>

#define MOST_NESTED_LISTS 8

static int32_t escaped_unit(span text)
{
    int32_t unit = text.len >= 6 && span_starts(text, SPAN("\\u")) ? 0 : -1;
    for (size_t i = 2; unit >= 0 && i < 6; i++)
        unit = hex_value(text.ptr[i]) < 0 ? -1 : 16 * unit + hex_value(text.ptr[i]);
    return unit;
}

/* JSON allows a NUL and half a surrogate pair, and jansson does not. Gives how much it has read. */
static size_t mend_escape(span text, buf *out)
{
    int32_t unit = escaped_unit(text);
    size_t len = unit < 0 ? 2 : U16_IS_LEAD(unit) && U16_IS_TRAIL(escaped_unit(span_after(text, 6))) ? 12 : 6;
    buf_add(out, len == 6 && (!unit || U_IS_SURROGATE(unit)) ? SPAN("\\ufffd") : span_first(text, len));
    return len;
}

/* One that is too large for jansson becomes a string, which keeps its digits. Gives how much it has read. */
static size_t mend_number(span text, buf *out)
{
    size_t len = 1;
    while (len < text.len && (is_digit(text.ptr[len]) || span_has(SPAN("+-.eE"), text.ptr[len])))
        len++;
    json_error_t problem;
    json_t *number = json_loadb(text.ptr, len, JSON_DECODE_ANY, &problem);
    const char *quote = !number && json_error_code(&problem) == json_error_numeric_overflow ? "\"" : "";
    buf_printf(out, "%s%.*s%s", quote, (int)len, text.ptr, quote);
    json_decref(number);
    return len;
}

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
    for (size_t len; text.len; text = span_after(text, len)) {
        char c = text.ptr[0];
        span next = c == ',' && !in_string ? span_trim_start(span_after(text, 1)) : SPAN("");
        len = 1;
        if (in_string && c == '\\')
            len = mend_escape(text, &mended);
        else if (!in_string && (is_digit(c) || c == '-'))
            len = mend_number(text, &mended);
        else if (in_string && (unsigned char)c < ' ')
            buf_printf(&mended, "\\u%04x", c ? c : ' ');
        else if (!span_begins(next, "}") && !span_begins(next, "]"))
            buf_add_char(&mended, c);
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
