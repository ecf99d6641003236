/* parser/links.h: every URL that a reply leads to, finished and in the order of the document. */
#pragma once

#include "base/clock.h"
#include "base/wire.h"
#include "parser/document.h"

/* What one reply may add to a crawl. A sitemap may hold 50,000 URLs by its standard. */
#define MOST_LINKS 500000
#define MOST_LINK_BYTES (32 * MIB)

enum {
    LINK_NOFOLLOW = 1 << 0,
    LINK_SITEMAP = 1 << 1,
    LINK_ASSET = 1 << 2,
    LINK_SIGN_OUT = 1 << 3, /* Its text says so. */
    LINK_ENDPOINT = 1 << 4, /* Such as a form's: there is nothing to GET. It never reaches a sink. */
};

typedef struct {
    span url;
    unsigned flags;
    usec modified; /* When a sitemap or a feed says that it last changed, or 0. */
    span fragment; /* As it was written, less its "#". It is not encoded with the rest. */
} found_link;

/* Its first argument is a buf, so that it can serve as a sink's `found`. */
void link_encode(void *out, const found_link *link);
found_link link_decode(wire *in);

typedef struct {
    void (*found)(void *context, const found_link *link);
    void *context;
    bool wants_assets, reads_labels;
    bool wants_all;     /* Also what only a check has a use for, such as a manifest or a citation. */
    bool is_a_set;      /* A link that the document has had before may be left out. */
    bool wants_anchors; /* Also links to places within the page itself. */
    void (*on_odd)(void *context, span reference, url_result why); /* For what is no http URL. May be NULL. */

    char problem[128]; /* Set if some links could not be read. */

    bool has_code; /* The page has a script, a frame or a refresh. */
    bool has_script;

    /* For the content types. */
    url base;
    unsigned flags; /* For every link. */
    usec modified;  /* For the next one. */
    bool keeps_routes;
    const char *route_anchor; /* What begins an anchor within a route, or NULL. */
    size_t count, bytes;
    unsigned nesting;
    buf scratch;
} link_sink;

/* These stand around a content type's search of the body. The second adds the links of the headers. */
void links_begin(const document *doc, link_sink *sink);
void links_end(const document *doc, link_sink *sink);

/* Resolves a UTF-8 reference against the sink's base. What is not an http or https URL is dropped. */
void links_add(link_sink *sink, span reference, const charset *encoding, unsigned flags);

/* The URL in the value of a Refresh header or <meta>, or an empty span. */
span refresh_target(span value);
/* Whether a `rel` and a `type` say that a link leads to another page or to a feed. */
bool relation_is_page(span rel, span type);
bool relation_has(span rel, const char *words);
