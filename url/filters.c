#include "url/filters.h"

#include "base/digest.h"
#include "url/shape.h"

/* These say which page of an application is meant, and filter nothing. */
#define ROUTING_NAMES "id itemid option task layout controller action module route do title"

/* The length of the separator of a list that the text begins with, or 0. */
static size_t separator_at(span text, bool in_path)
{
    char c = text.ptr[0];
    if (c == '%')
        return span_begins(text, "%2c") || span_begins(text, "%7c") ? 3 : 0;
    return c == ',' || c == '|' || (in_path && c == '+');
}

static span next_value(span *list, bool in_path)
{
    size_t len = 0, separator = 0;
    while (len < list->len && !(separator = separator_at(span_after(*list, len), in_path)))
        len++;
    span value = span_first(*list, len);
    *list = span_after(*list, len + separator);
    return value;
}

static void add_list(filter_set *set, span name, span list, bool in_path, uint64_t *last_name)
{
    uint64_t hash = hash_of(name, set->base);
    for (; list.len && set->count < MOST_FILTERS; *last_name = hash) {
        set->has_list |= hash == *last_name;
        set->names = hash_of(name, set->names);
        set->filters[set->count++] = hash_of(next_value(&list, in_path), hash);
    }
}

void filters_read(const url *u, filter_set *out)
{
    span lists = u->path;
    size_t base = next_value(&lists, true).len;
    if (base < u->path.len)
        base -= span_after_last(span_first(u->path, base), '/').len;
    out->names = out->base = hash_of(span_first(u->path, base), 0);
    out->count = 0;
    out->has_list = false;

    uint64_t last_name = 0;
    for (lists = span_after(u->path, base); lists.len;)
        add_list(out, SPAN(""), span_cut(&lists, '/'), true, &last_name);
    /* f[0] and f[1] are one name. */
    for (span rest = u->query, name, values; query_next(&rest, &name, &values);) {
        span index = span_after(name, MIN(span_index(name, '['), span_search(name, "%5b")));
        span within = span_after(index, span_begins(index, "[") ? 1 : 3);
        if (!shape_is_paging(name) && !span_among(name, ROUTING_NAMES))
            add_list(out,
                     within.len && is_digit(within.ptr[0]) ? span_first(name, name.len - index.len) : name,
                     values, false, &last_name);
    }
}

bool filters_add_one(const filter_set *from, const filter_set *to)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < from->count; i++) {
        unsigned at = 0;
        while (at < to->count && to->filters[at] != from->filters[i])
            at++;
        kept += at < to->count;
    }
    return kept == from->count && to->count == kept + 1;
}

/* Numbers are dates, pages and ids, whose mixes are real. */
static bool take_parts(const span *segments, unsigned count, unsigned width, path_mix *mix)
{
    mix->count = 0;
    for (const span *first = segments; count % width == 0 && first < segments + count; first += width) {
        span part = span_between(first->ptr, span_end(first[width - 1]));
        if (!first->len || span_is_digits(*first))
            return false;
        unsigned at = 0;
        while (at < mix->count && !span_equal(mix->parts[at], part))
            at++;
        mix->parts[at] = part;
        mix->count += at == mix->count;
    }
    return true;
}

bool path_mix_next(const url *u, unsigned least, path_mix *mix)
{
    span segments[MOST_MIXED_SEGMENTS], rest = span_after(u->path, 1);
    unsigned count = 0;
    while (rest.len && count < MOST_MIXED_SEGMENTS)
        segments[count++] = span_cut(&rest, '/');
    while (!rest.len && mix->next / 2 + least <= count) {
        unsigned skipped = mix->next / 2, width = 1 + mix->next % 2;
        mix->next++;
        mix->folder = span_between(u->path.ptr, segments[skipped].ptr);
        if (take_parts(segments + skipped, count - skipped, width, mix) && mix->count >= least)
            return true;
    }
    return false;
}
