/* tests/parser/pages.h: documents for the parser's tests. */
#pragma once

#include "parser/links.h"
#include "tests/support/support.h"

/* At http://a.test/d/page. */
static inline document page_of(const char *headers, span body)
{
    document doc = {.headers = span_of(headers), .body = body, .robots_token = "tiptoe"};
    url_view(SPAN("http://a.test/d/page"), &doc.url);
    doc.media_type = document_media_type(doc.headers, body);
    return doc;
}

/* Each link less "http://a.test", with a mark for each flag and a space after it. */
static inline void list_link(void *out, const found_link *link)
{
    span text = span_after(link->url, span_starts(link->url, SPAN("http://a.test/")) ? 13 : 0);
    buf_printf(out, "%s%s%s%.*s ", link->flags & LINK_NOFOLLOW ? "!" : "",
               link->flags & LINK_SITEMAP ? "^" : "", link->flags & LINK_ASSET ? "+" : "", SPAN_ARG(text));
}
