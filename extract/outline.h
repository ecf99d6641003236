/* extract/outline.h: what the writers of text and Markdown work from: a tree, less what is to be left out. */
#pragma once

#include "extract/tree.h"
#include "url/url.h"

typedef struct {
    node *root;
    url base;
    const charset *encoding;
    unsigned omitted; /* Flags of nodes. */
    bool has_routes;
    bool omits_links; /* Their targets, and not their text. */
} outline;

static inline bool outline_omits(const outline *o, node *n)
{
    return n->flags & o->omitted;
}

static inline bool outline_resolve(const outline *o, span reference, buf *out)
{
    return reference.ptr && url_parse(reference, &o->base, o->encoding, out) == URL_OK;
}

/* What follows must not run on from it: "$20$10". */
static inline bool node_is_struck(node *n)
{
    return n->tag == GUMBO_TAG_DEL || n->tag == GUMBO_TAG_S || n->tag == GUMBO_TAG_STRIKE;
}
