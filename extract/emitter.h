/* extract/emitter.h: puts down the characters of Markdown. It escapes text, and begins each line with the
 * marks of its lists and quotations. Breaks and openers are only owed until some text follows, so that an
 * element with no text leaves no trace. */
#pragma once

#include "extract/tree.h"

#define MOST_NESTING 16

typedef struct {
    node *element;
    char marker[16]; /* For the first line: "- ", "3. " or "> ". */
    bool begun;
} container;

typedef struct {
    buf *out;
    int breaks;     /* Owed before the next text. */
    bool space;     /* The same, where no break is. */
    bool ends_line; /* What is owed must show as a new line, though the paragraph or the cell goes on. */
    buf openers;    /* Owed too: "**", "[" or "## ". */
    bool at_start;  /* Of a line, where more characters have a meaning. */
    container containers[MOST_NESTING];
    size_t depth;
    unsigned unbreakables; /* The open links and headings, in which a break is a space. */
    /* Places in the output. */
    size_t line_start; /* After the containers' marks. */
    size_t cell_start; /* 0 outside a cell. */
    size_t code_end;   /* Of the last span of code with single backticks. */
} emitter;

static inline bool emitter_is_one_line(const emitter *e)
{
    return e->unbreakables || e->cell_start;
}

/* Whether the next text would touch the last. */
static inline bool emitter_owes_nothing(const emitter *e)
{
    return !e->space && !e->breaks && !e->openers.len;
}

/* Pays what is owed, just before something is written. */
void emit_owed(emitter *e);
/* 1 for a new line, and 2 for a new paragraph. */
void emit_break(emitter *e, int breaks);
void emit_text(emitter *e, span text);
void emit_tex(emitter *e, span tex);
/* Ends a link or an image. */
void emit_destination(emitter *e, span address);
/* False if nothing was written since the opener, which is then taken back. */
bool emitter_close(emitter *e, const char *opener);
/* Escapes the last character of the output, if it is this one and has no escape yet. */
void emitter_escape_last(emitter *e, char c);
