/* parser/seed_table.h: seed files that came from a spreadsheet: their rows, and which column counts. */
#pragma once

#include "base/buf.h"

#define MOST_CELLS 256

typedef struct {
    span cells[MOST_CELLS];
    size_t count;
    unsigned line; /* Where it begins. */
} table_row;

typedef struct table_reader table_reader;

table_reader *table_reader_new(char separator);
void table_reader_free(table_reader *r);
/* Takes the next line. Gives the row that it completes, good until the next call, or NULL. */
const table_row *table_reader_add(table_reader *r, span line);
/* The line of a row whose quote is still open, or 0. */
unsigned table_reader_unfinished(const table_reader *r);

typedef struct {
    char separator; /* 0 for a plain list. */
    size_t column;
    size_t priority_column; /* MOST_CELLS if there is none. */
    unsigned heading_line;  /* Rows up to this one are no data. */
    const char *doubt;      /* What the user should be told about this choice, or NULL. */
} table_layout;

table_layout table_layout_of(span preview, span file_name);
bool is_url_heading(span cell);
