/* export/file_names.h: the path that a URL would like to have in a folder. Nothing here looks at the disk. */
#pragma once

#include "parser/document.h"

typedef enum {
    NAME_AS_SERVED,
    NAME_BY_TYPE, /* Its ending tells a browser what it is. */
    NAME_AS_MARKDOWN,
} naming;

/* Of the document, only the URL and the media type are read. */
void file_name_for(const document *doc, naming how, buf *path);
/* Appends what tells one URL's file from another's of the same name. */
void file_name_add_mark(buf *out, span of);
