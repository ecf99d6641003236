/* export/warc_records.h: WARC 1.1 records and their CDXJ lines, for the two formats that hold them. */
#pragma once

#include "export/format.h"

/* Puts a fetch's records in r->output: a response or a revisit, then its request. A fetch that got
 * no whole reply has none. */
void warc_render(const export_context *x, coder *c, row *r);
void warc_add_info(const export_context *x, span file_name, buf *out);
/* Writes a rendered row, and gives its line to the index, which may be NULL. */
bool warc_write(const export_context *x, const row *r, output *out, span file_name, sorter *index,
                error *err);
