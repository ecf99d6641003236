/* cli/folder_seeds.h: for tiptoe check, a folder of built HTML stands as a site with a made-up name. */
#pragma once

#include "cli/command.h"

/* Gives a list of the arguments, with the URLs of its pages in each folder's place, and names the folders in
 * the call's settings. NULL on failure. */
json_t *seeds_with_folders(invocation *call, error *err);
/* In every text within the value, writes the URLs of those pages as paths again. */
void name_folders(json_t *value, const json_t *folders);
