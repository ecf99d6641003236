/* cli/help.h: all that is made from the tables of commands and options. */
#pragma once

#include "cli/command.h"

void help_overview(buf *out);
void help_command(const command *c, buf *out);
/* A term, and its description wrapped beside it. */
void help_row(buf *out, const char *term, const char *description);

void write_man_page(buf *out);
void write_bash_completion(buf *out);
void write_zsh_completion(buf *out);

/* An option as help shows it: "--delay S", and its description with the default. */
bool option_is_shown(const option_table *table, const option *row);
void option_describe(const option *row, buf *term, buf *description);
