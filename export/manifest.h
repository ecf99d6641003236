/* export/manifest.h: which files of a folder an export wrote, and for which URLs. It is a hidden file there.
 */
#pragma once

#include "export/output.h"
#include "storage/scratch.h"

typedef struct manifest manifest;

/* NULL on failure, and while another export writes that format to the folder. */
manifest *manifest_open(const char *folder, const char *format, scratch *map, error *err);
bool manifest_close(manifest *m, error *err); /* Accepts NULL. */

/* Paths are within the folder. The owner is a URL, good until the next call, or empty. */
span manifest_owner(manifest *m, span path);
/* Call it before the file is written, so that a kill leaves none that is not listed. */
bool manifest_add(manifest *m, span path, span url_text, error *err);
/* Removes the URL's files, except that one. */
bool manifest_remove_files(manifest *m, span url_text, span spared, error *err);
