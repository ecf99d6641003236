#include "base/charset.h"
#include "extract/chunker.h"
#include "extract/formats.h"
#include "extract/selectors.h"
#include "tests/extract/trees.h"
#include "tests/fuzz/fuzz.h"

#define CHUNK_SIZE 50

static void check_chunk(void *context, const chunk *c)
{
    insist(!context && c->text.len && c->text.len <= (size_t)4 * CHUNK_SIZE && is_utf8(c->text));
}

/* A page, whose first line is a selector too, through the builder to all that is made of its tree. */
void fuzz(span input)
{
    document doc = {.media_type = input.len % 8 ? SPAN("text/html") : SPAN("application/xhtml+xml"),
                    .body = input};
    url_view(SPAN("http://a.test/b/c"), &doc.url);
    tree t = {0};
    tree_build(input, input.len % 8 == 0, &t);
    insist(tree_is_sound(&t));
    set_free(selectors_match(&(css_reader){span_first(input, MIN(span_index(input, '\n'), 200))},
                             tree_node(&t, 0)));
    tree_free(&t);
    extraction out = {0};
    html_extract(&doc, (wanted){(WANT(PART_COUNT) - 1) | (input.len % 2 ? WANT_MAIN_CONTENT : 0)},
                 LAST_RESORT, &out);
    insist(is_utf8(buf_span(&out.parts[PART_TEXT])) && is_utf8(buf_span(&out.parts[PART_MARKDOWN])));
    markdown_cut(buf_span(&out.parts[PART_MARKDOWN]), buf_span(&out.parts[PART_HEADINGS]),
                 &(chunk_sink){CHUNK_SIZE, check_chunk});
    extraction_free(&out);
}
