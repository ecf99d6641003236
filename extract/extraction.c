#include "extract/extraction.h"

#include "extract/markdown.h"

void extraction_of_text(span text, bool is_markdown, unsigned parts, extraction *out)
{
    for (part p = PART_TEXT; p <= PART_MARKDOWN; p++) {
        if ((parts & WANT(p)) && p == PART_MARKDOWN && !is_markdown)
            write_markdown_verbatim(text, &out->parts[p]);
        else if (parts & WANT(p))
            buf_add(&out->parts[p], text);
    }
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
