#include "parser/challenges.h"
#include "parser/content_types.h"
#include "parser/login_signs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/parser/bad_html.h"

static void check_link(void *context, const found_link *link)
{
    url u;
    insist(!context && url_view(link->url, &u));
}

/* Header lines, a blank line and a body: a page, a style, a sitemap or a feed. */
void fuzz(span input)
{
    size_t end = span_search(input, "\n\n");
    document doc = {.headers = span_first(input, end),
                    .body = span_after(input, end + 2),
                    .is_sitemap = span_begins(input, "S"),
                    .robots_token = "tiptoe"};
    url_view(SPAN("http://a.test/b/c"), &doc.url);
    doc.media_type = document_media_type(doc.headers, doc.body);
    insist(paths_agree(doc.body));
    links_find(&doc, &(link_sink){.found = check_link, .wants_assets = input.len % 2, .reads_labels = true});
    challenge_in_page(&doc);
    html_login_signs(&doc);
    facts found = {0};
    document_facts(&doc, &found);
    facts_free(&found);
    document_text_hash(&doc);
}
