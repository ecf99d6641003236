/* parser/html_urls.h: the places in a page that name URLs, as they are written. */
#pragma once

#include "parser/html_charset.h"

typedef enum {
    AS_URL,
    AS_REFRESH,
    AS_SRCSET,
    AS_DOCUMENT,
    AS_STYLE_ATTRIBUTE,
    AS_STYLE_SHEET, /* From here on they are an element's text, and no attribute. */
    AS_SCRIPT,
    AS_IMPORT_MAP
} url_syntax;

typedef struct {
    span raw;
    unsigned flags; /* Of a link. */
    url_syntax syntax;
} url_mention;

typedef struct {
    bool wants_assets, reads_labels;
    bool wants_all; /* Also those that a crawl has no use for, such as a form's. */

    html_source source;
    buf mentions, directives;
    span base;
    bool has_code, has_script;
} html_urls;

void html_urls_gather(html_urls *p, const document *doc);
void html_urls_free(html_urls *p);

/* Takes the next URL out of "a.png 1x, b,c.png 2x". Empty at the end. */
span srcset_next(span *list);

/* Whether it only leads to a place in the page itself, unless that has a <base>. */
static inline bool is_bare_anchor(const url_mention *m, const document *doc)
{
    return span_starts(m->raw, SPAN("#")) &&
           !(doc->is_rendered && (span_begins(m->raw, "#/") || span_begins(m->raw, "#!")));
}
