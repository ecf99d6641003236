/* monitor/explain.h: what happened to one URL, and why. */
#pragma once

#include "monitor/view.h"

/* Appends one sentence on the state of a URL that is not a page. */
void explain_briefly(view *v, span url_text, const url_record *record, buf *out);
/* Appends what went wrong with a fetch, or its status. */
void explain_fetch(const fetch_record *fetch, buf *out);

/* NULL if it is no URL. One that the crawl has never met has the state "unknown". */
json_t *explain_url(view *v, span typed, error *err);
