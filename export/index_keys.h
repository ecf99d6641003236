/* export/index_keys.h: the keys by which replay tools look a request up in a CDXJ index. */
#pragma once

#include "storage/fetches.h"

static inline bool is_post(const url *u)
{
    return span_begins(u->route, POST_ROUTE);
}

/* Appends a POST's body as the query that stands for it. */
void index_add_post_query(const fetch_record *r, buf *out);
/* Appends the SURT form that pywb uses: http://www2.Example.com//A/?b&a becomes com,example)/a?a&b. */
void index_add_key(const url *u, span post_query, buf *out);
