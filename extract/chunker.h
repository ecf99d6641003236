/* extract/chunker.h: cuts Markdown into pieces for an index: at headings, then blocks, then sentences. */
#pragma once

#include "base/buf.h"

#define HEADING_LEVELS 6

typedef struct {
    span text;
    span headings[HEADING_LEVELS]; /* Those that it stands under, by level. */
    span anchor;                   /* Of the nearest that has one. */
} chunk;

typedef struct {
    size_t most_characters;
    void (*take)(void *context, const chunk *c);
    void *context;
} chunk_sink;

/* `headings` is as write_markdown gives it, or empty. */
void markdown_cut(span markdown, span headings, const chunk_sink *sink);
