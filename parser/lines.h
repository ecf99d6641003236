/* parser/lines.h: a text file, line by line, in bounded memory. It may be gzipped, and may be UTF-16
 * with a byte order mark. Lines end in LF, CR or CRLF. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct lines lines;

/* Takes the descriptor. */
lines *lines_open(int fd);
/* False, with the cause, if the file could not be read to its end. */
bool lines_close(lines *l, error *err);

/* The start of the file, some thousands of whole lines. Call it before lines_next. */
span lines_preview(lines *l);
/* The line is good until the next call. */
bool lines_next(lines *l, span *line);
