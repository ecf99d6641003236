#include "parser/anchors.h"

#include "base/digest.h"
#include "parser/html_charset.h"

#include <strings.h>

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

void anchors_find(const document *doc, buf *hashes)
{
    size_t start = hashes->len;
    html_source source;
    html_source_open(&source, doc);
    source.scanner.every_tag = true;
    for (tag t; tags_next(&source.scanner, &t);) {
        for (span rest = t.attributes, name, value; tag_attribute_next(&rest, &name, &value);) {
            if (!span_is(name, "id") && !(t.kind == TAG_A && span_is(name, "name")))
                continue;
            uint64_t hash = hash_of(html_source_text(&source, value, true), 0);
            BUF_PUSH(hashes, hash);
        }
    }
    html_source_close(&source);
    if (hashes->len > start)
        qsort(hashes->ptr + start, (hashes->len - start) / sizeof(uint64_t), sizeof(uint64_t),
              compare_hashes);
}

span anchor_of_fragment(span fragment)
{
    span anchor = span_first(fragment, span_search(fragment, ":~:"));
    return span_is(anchor, "top") || span_begins(anchor, "/") || span_begins(anchor, "!") ||
                   span_begins(anchor, "?") || span_has(anchor, '=')
               ? SPAN("")
               : anchor;
}

bool anchors_have(span hashes, span anchor)
{
    buf decoded = {0};
    buf_add_percent_decoded(&decoded, anchor);
    const uint64_t forms[] = {hash_of(anchor, 0), hash_of(buf_span(&decoded), 0)};
    buf_free(&decoded);
    for (size_t i = 0; hashes.len && i < COUNT_OF(forms); i++)
        if (bsearch(&forms[i], hashes.ptr, hashes.len / sizeof(uint64_t), sizeof(uint64_t), compare_hashes))
            return true;
    return false;
}

/* A letter more, less or other, or two that have changed places. */
static bool is_one_slip_from(span a, span b)
{
    while (a.len && b.len && to_lower(a.ptr[0]) == b.ptr[0]) {
        a = span_after(a, 1);
        b = span_after(b, 1);
    }
    bool is_swap =
        a.len >= 2 && b.len >= 2 && to_lower(a.ptr[0]) == b.ptr[1] && to_lower(a.ptr[1]) == b.ptr[0];
    const size_t skips[][2] = {{1, 0}, {0, 1}, {1, 1}, {is_swap ? 2 : 1, is_swap ? 2 : 1}};
    for (size_t i = 0; (a.len || b.len) && i < COUNT_OF(skips); i++) {
        span ours = span_after(a, skips[i][0]), theirs = span_after(b, skips[i][1]);
        if (ours.len == theirs.len && strncasecmp(ours.ptr, theirs.ptr, ours.len) == 0)
            return true;
    }
    return false;
}

bool has_mistyped_scheme(span reference)
{
    reference = span_trim(reference);
    span scheme = span_cut(&reference, ':');
    return is_one_slip_from(scheme, SPAN("http")) || is_one_slip_from(scheme, SPAN("https")) ||
           is_one_slip_from(scheme, SPAN("mailto"));
}
