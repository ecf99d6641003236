#include "extract/extraction.h"

#include "extract/tree.h"
#include "parser/content_types.h"

void extraction_of_text(span text, bool is_markdown, unsigned wanted, extraction *out)
{
    for (part p = PART_TEXT; p <= PART_MARKDOWN; p++) {
        if ((wanted & WANT(p)) && p == PART_MARKDOWN && !is_markdown)
            write_markdown_verbatim(text, &out->parts[p]);
        else if (wanted & WANT(p))
            buf_add(&out->parts[p], text);
    }
}

void plain_extract(const document *doc, unsigned wanted, extraction *out)
{
    buf text = {0};
    document_decode(doc, &text);
    bool is_markdown = span_ends(doc->media_type, "markdown") || span_ends(doc->url.path, ".md");
    extraction_of_text(buf_span(&text), is_markdown, wanted, out);
    buf_free(&text);
}

void extraction_reset(extraction *e)
{
    for (part p = 0; p < PART_COUNT; p++)
        buf_reset(&e->parts[p]);
    buf_reset(&e->problem);
}

void extraction_free(extraction *e)
{
    for (part p = 0; p < PART_COUNT; p++)
        buf_free(&e->parts[p]);
    buf_free(&e->problem);
}
