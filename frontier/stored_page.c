#include "frontier/stored_page.h"

#include "parser/content_types.h"

bool stored_page_load(txn *t, coder *c, const fetch_record *r, buf *body, document *out)
{
    bool is_there = fetch_keeps_body(r) && fetch_content(r).size <= LARGEST_LOADED_PAGE &&
                    body_load(t, c, fetch_content(r), body);
    *out = (document){.headers = r->response,
                      .media_type = r->media_type,
                      .body = buf_span(body),
                      .is_sitemap = r->discovery.flags & FOUND_AS_SITEMAP,
                      .robots_token = "",
                      .is_rendered = r->rendered.size};
    return is_there && url_view(r->url, &out->url);
}

uint64_t fetch_text_hash(txn *t, coder *c, const fetch_record *r)
{
    buf body = {0};
    document doc;
    uint64_t hash = r->text_hash;
    if (!hash && r->size > LARGEST_HELD_BODY)
        return hash_of(sha256_span(&r->sha256), 0) | 1;
    if (!hash && stored_page_load(t, c, r, &body, &doc))
        hash = document_text_hash(&doc);
    buf_free(&body);
    return hash;
}
