#include "extract/picks.h"

#include "base/option.h"
#include "base/wire.h"
#include "extract/selectors.h"
#include "extract/text.h"

span pick_name(span select, bool *is_list)
{
    span name = span_trim(span_first(select, span_index(select, '=')));
    *is_list = span_ends(name, "[]");
    return span_first(name, name.len - (*is_list ? 2 : 0));
}

static span selector_of(span select)
{
    return span_after(select, span_index(select, '=') + 1);
}

static bool check_selector(const char *option_name, span whole, bool is_select, error *err)
{
    static const struct node nothing = {"", .size = 1};
    css_reader in = {is_select ? selector_of(whole) : whole};
    set_free(selectors_match(&in, &nothing));
    bool has_attribute = is_select && css_take(&in, "@");
    if (has_attribute && (!span_trim(in.rest).len || span_has(span_trim(in.rest), ' ')))
        css_fail(&in, "the name of an attribute");
    else if (!has_attribute && in.rest.len)
        css_fail(&in, "the selector's end");
    return !in.expected || FAIL(err, "--%s needs %s at the mark: %.*s<HERE>%.*s", option_name, in.expected,
                                SPAN_ARG(span_between(whole.ptr, in.fault)),
                                SPAN_ARG(span_between(in.fault, span_end(whole))));
}

static bool is_field_name(span name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && name.ptr[i] != '_' && !(name.ptr[i] & 0x80) &&
            !(i && name.ptr[i] == '-'))
            return false;
    return name.len;
}

bool picks_check(const json_t *picks, error *err)
{
    static const char *const options[] = {"select", "keep", "drop"};
    const char *text;
    bool is_list;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        EACH_TEXT (json_object_get(picks, options[i]), text) {
            if (!i && !(strchr(text, '=') && is_field_name(pick_name(span_of(text), &is_list))))
                return FAIL(err, "--select needs NAME=CSS, NAME=CSS@attribute or NAME[]=CSS, not '%s'", text);
            if (!check_selector(options[i], span_of(text), !i, err))
                return false;
        }
    }
    return true;
}

static node_set match_any(const json_t *selectors, node *root)
{
    const char *text;
    node_set all = set_empty(root);
    EACH_TEXT (selectors, text)
        set_unite(all, selectors_match(&(css_reader){span_of(text)}, root));
    return all;
}

static void flag_all_but(node_set kept)
{
    node *root = kept.root;
    for (uint32_t i = 0, next = set_next(kept, 0); i < root->size;) {
        next = next < i ? set_next(kept, i) : next;
        bool leads_to_one = i < next && next < i + root[i].size;
        if (i != next && !leads_to_one)
            node_flag(root + i, NODE_NOT_KEPT);
        i += leads_to_one ? 1 : root[i].size;
    }
    set_free(kept);
}

bool picks_flag(const json_t *picks, node *root)
{
    const json_t *keeps = json_object_get(picks, "keep"), *drops = json_object_get(picks, "drop");
    if (json_array_size(keeps))
        flag_all_but(match_any(keeps, root));
    if (json_array_size(drops)) {
        node_set dropped = match_any(drops, root);
        EACH_MEMBER (dropped, i)
            node_flag(root + i, NODE_DROPPED);
        set_free(dropped);
    }
    return json_array_size(keeps);
}

/* An element that lacks the attribute gives no value. */
static void add_values(const outline *page, node_set found, const char *attribute, size_t most_bytes,
                       buf *out)
{
    buf value = {0};
    EACH_MEMBER (found, i) {
        value.len = 0;
        if (out->len > most_bytes)
            break;
        if (!attribute)
            write_line(page, found.root + i, &value);
        if (!attribute || write_attribute(page, found.root + i, attribute, &value))
            wire_put_span(out, buf_span(&value));
    }
    buf_free(&value);
}

void picks_write(const json_t *picks, const outline *page, size_t most_bytes, buf *out)
{
    const char *text;
    buf values = {0};
    EACH_TEXT (json_object_get(picks, "select"), text) {
        bool is_list;
        pick_name(span_of(text), &is_list);
        css_reader in = {selector_of(span_of(text))};
        node_set found = selectors_match(&in, page->root);
        char *attribute = css_take(&in, "@") ? span_copy(span_trim(in.rest)) : NULL;
        values.len = 0;
        add_values(page, found, attribute, is_list ? most_bytes : 0, &values);
        wire_put_span(out, buf_span(&values));
        free(attribute);
        set_free(found);
    }
    buf_free(&values);
}
