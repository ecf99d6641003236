/* settings/file.h: settings in an INI file. docs/settings.md has the form. */
#pragma once

#include "settings/settings.h"

/* Sections other than [crawl] and [host NAME], such as [alert NAME], are the caller's. */
typedef struct {
    const char *kind;
    option_table table;
} section_kind;

/* Adds the file's values to *given. Keys outside any section, or in [crawl], may be those of either
 * table; the second's go to *own. Each other section goes to own[kind][name]. */
bool settings_file_read(const char *path, json_t *given, option_table own_table, const section_kind *kinds,
                        json_t *own, error *err);

/* Appends the settings in force in the same form, with defaults as comments and no secrets. */
void settings_file_write(const json_t *values, buf *out);
