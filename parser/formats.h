/* parser/formats.h: the functions that fill the table of content types in content_types.c. */
#pragma once

#include "parser/html_charset.h"
#include "parser/links.h"

/* Where libraries that load an image late keep its URL. */
#define LAZY_SOURCES                                                                                         \
    "data-src data-lazy-src data-original data-lazy data-lazyload data-echo data-original-src "              \
    "data-lazy-load"

/* The URL that a page's links are relative to, given its <base href> or an empty span. It borrows from *text.
 */
url html_base(const document *doc, span href, buf *text);
void html_find_links(const document *doc, link_sink *sink);
/* By the title or the text of the tag that was just read. */
bool html_label_signs_out(const tag_scanner *scanner, const tag *t);
void html_find_facts(const document *doc, facts *out);
void html_add_bare_text(const document *doc, buf *out);

/* Sitemaps of every kind, RSS and Atom. */
void sitemap_find_links(const document *doc, link_sink *sink);

/* `raw` is the URL as it stands, within its quotes or brackets. */
typedef void css_url_listener(void *context, span raw, span reference);
void css_each_url(span css, css_url_listener *listener, void *context);
void css_find_links(const document *doc, link_sink *sink);
/* For a style that stands within a page. */
void css_scan(span css, link_sink *sink);

void script_find_links(const document *doc, link_sink *sink);
void script_scan(span script, link_sink *sink);
void import_map_scan(span text, link_sink *sink);
