/* crawler/folder_site.h: a folder of built HTML that tiptoe check reads, answering as a static host would. */
#pragma once

#include "fetch/request.h"

/* Fills in the status and the headers, and for a file that is there replaces *file by its path. */
void folder_site_answer(const char *folder, const url *u, fetch_reply *reply, buf *file);
