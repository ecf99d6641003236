/* export/folder.h: a folder with one file for each URL, for the formats that write one. It never touches a
 * file that is not its own. */
#pragma once

#include "export/format.h"

bool folder_open(export_context *x, const char *format_name, error *err);
bool folder_close(export_context *x, bool keep, error *err);

/* Replaces *path by one within the folder, as near to `wish` as is free. r->output may show that a file is
 * ours. */
bool folder_claim(export_context *x, const row *r, span wish, buf *path, error *err);
/* Writes the bytes, or else the row's large body, to a path that has been claimed. */
bool folder_put(export_context *x, const row *r, span path, span bytes, error *err);
/* Both in one, with r->note for the path and r->output for the bytes. A row that is withdrawn loses its
 * files. */
bool folder_write(export_context *x, const row *r, error *err);
