#include "monitor/script_names.h"

#include "base/digest.h"
#include "parser/html_charset.h"

static bool is_quote(char c)
{
    return c == '"' || c == '\'' || c == '`';
}

static bool is_of_name(char c)
{
    return is_alnum(c) || c == '-' || c == '_' || c == '.' || c == ':' || (unsigned char)c >= 0x80;
}

static void add_names(span script, buf *hashes)
{
    for (size_t start = 0, end; start < script.len; start = end + 1) {
        for (end = start; end < script.len && is_of_name(script.ptr[end]);)
            end++;
        if (!start || end == start || end == script.len)
            continue;
        /* A backslash begins the closing quote of a string within a string. */
        bool is_string =
            is_quote(script.ptr[start - 1]) && (is_quote(script.ptr[end]) || script.ptr[end] == '\\');
        if (is_string || span_ends(span_first(script, start), " id=")) {
            uint64_t hash = hash_of((span){script.ptr + start, end - start}, 0);
            BUF_PUSH(hashes, hash);
        }
    }
}

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

static void add_distinct(buf *all, buf *out)
{
    const uint64_t *items = BUF_ITEMS(*all, uint64_t);
    size_t count = BUF_COUNT(*all, uint64_t);
    if (count)
        qsort(all->ptr, count, sizeof *items, compare_hashes);
    for (size_t i = 0; i < count; i++)
        if (!i || items[i] != items[i - 1])
            BUF_PUSH(out, items[i]);
}

void script_names_find(const document *doc, buf *hashes)
{
    buf all = {0};
    html_source source;
    html_source_open(&source, doc);
    for (tag t; tags_next(&source.scanner, &t);)
        if (t.kind == TAG_SCRIPT && t.content.len &&
            !span_is(span_trim(tag_attribute(&t, "type")), "application/ld+json"))
            add_names(html_source_utf8(&source, t.content), &all);
    html_source_close(&source);
    add_distinct(&all, hashes);
    buf_free(&all);
}

bool script_names_have(span hashes, span anchor)
{
    buf decoded = {0};
    buf_add_percent_decoded(&decoded, anchor);
    uint64_t hash = hash_of(buf_span(&decoded), 0);
    buf_free(&decoded);
    return hashes.len && bsearch(&hash, hashes.ptr, hashes.len / sizeof hash, sizeof hash, compare_hashes);
}
