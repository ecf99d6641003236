/* extract/extraction.h: the texts that a document gives. */
#pragma once

#include "base/json.h"
#include "parser/document.h"

typedef enum {
    PART_TEXT,
    PART_MAIN_TEXT, /* Without menus and footers, whether or not WANT_MAIN_CONTENT says so. */
    PART_MARKDOWN,
    PART_HEADLINE,
    PART_AUTHOR,
    PART_PUBLISHED,
    PART_LINKS,    /* Pairs of URL and anchor text, each behind its length. */
    PART_HEADINGS, /* Of the Markdown, as write_markdown gives them. */
    PART_PICKED,   /* As picks_write gives them. */
    PART_ITEMS,    /* JSON. */
    PART_COUNT,
} part;

#define WANT(part) (1U << (part))
#define WANT_BYLINE WANT(PART_HEADLINE) /* And the two that follow. */
#define WANT_MAIN_CONTENT WANT(PART_COUNT)
#define WANT_NO_LINKS WANT(PART_COUNT + 1)

typedef struct {
    unsigned parts;
    const json_t *picks; /* See picks.h. It may be NULL. */
} wanted;

typedef struct {
    buf parts[PART_COUNT];
    buf problem; /* Why there is no text, if there should have been. */
} extraction;

void extraction_reset(extraction *e);
void extraction_free(extraction *e);

/* Fills the wanted parts from a text that has no structure. */
void extraction_of_text(span text, bool is_markdown, unsigned parts, extraction *out);
