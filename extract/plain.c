/* A text that has no markup. */
#include "extract/formats.h"

#include "parser/content_types.h"

bool plain_extract(const document *doc, wanted want, effort how, extraction *out)
{
    (void)how;
    buf text = {0};
    document_decode(doc, &text);
    bool is_markdown = span_ends(doc->media_type, "markdown") || span_ends(doc->url.path, ".md");
    extraction_of_text(buf_span(&text), is_markdown, want.parts, out);
    buf_free(&text);
    return true;
}
