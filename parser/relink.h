/* parser/relink.h: a page or a style sheet with other links, so that it works from another place. */
#pragma once

#include "parser/document.h"

typedef struct {
    /* Appends the link that stands for a finished URL. False leaves the URL itself. It may replace *fragment,
     * which has its "#", by one that is good until its next call. */
    bool (*name)(void *context, span url_text, span *fragment, buf *out);
    void *context;
} link_namer;

/* Appends it as UTF-8 behind a byte order mark, since a file has no headers. False for a type that has no
 * links. */
bool relink(const document *doc, const link_namer *namer, buf *out);
