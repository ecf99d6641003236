/* base/log.h: messages on stderr, and text made safe for a terminal. Any thread may call these. */
#pragma once

#include "base/buf.h"

/* Appends text with control characters, bidirectional overrides and broken UTF-8 written as \xNN. */
void terminal_escape(buf *out, span text);

/* The same for a whole document, whose line ends and tabs stay. */
void terminal_escape_lines(buf *out, span text);

/* Appends one escaped line. */
[[gnu::format(printf, 2, 3)]] void terminal_line(buf *out, const char *format, ...);

/* Writes "tiptoe: " and one escaped line. */
[[gnu::format(printf, 1, 2)]] void say(const char *format, ...);

/* Writes lines that terminal_line made. */
void say_lines(span lines);

/* On a terminal, replaces the progress line. The next message wipes it. */
void say_progress(span line);
