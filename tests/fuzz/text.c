#include "base/charset.h"
#include "extract/formats.h"
#include "tests/extract/trees.h"
#include "tests/fuzz/fuzz.h"

/* A page, through the builder to all that is made of its tree. */
void fuzz(span input)
{
    document doc = {.media_type = input.len % 8 ? SPAN("text/html") : SPAN("application/xhtml+xml"),
                    .body = input};
    url_view(SPAN("http://a.test/b/c"), &doc.url);
    tree t = {0};
    tree_build(input, input.len % 8 == 0, &t);
    insist(tree_is_sound(&t));
    tree_free(&t);
    extraction out = {0};
    html_extract(&doc, (WANT(PART_COUNT) - 1) | (input.len % 2 ? WANT_MAIN_CONTENT : 0), LAST_RESORT, &out);
    insist(is_utf8(buf_span(&out.parts[PART_TEXT])) && is_utf8(buf_span(&out.parts[PART_MARKDOWN])));
    extraction_free(&out);
}
