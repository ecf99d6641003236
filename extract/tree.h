/* extract/tree.h: gumbo's tree of a page, and a walk over it that needs no stack.
 * gumbo can abort or run away, so only the extractor's child process (and tests) may come here. */
#pragma once

#include "url/url.h"

#include <gumbo.h>

/* The exit code of a process whose page has used up its memory. */
#define EXIT_OVER_MEMORY 3

typedef const GumboNode node;

/* Parses UTF-8. The tree lives until the next call or tree_release. */
node *tree_parse(span html, size_t most_bytes);
void tree_release(void);

typedef struct {
    node *root, *at;
    bool leaving, skip; /* Set `skip` on entering a node to pass it over: it is then not left either. */
} walk;

static inline walk walk_from(node *root)
{
    return (walk){.root = root};
}

/* Moves on. An element is visited on entering and on leaving, and a text only on entering. */
bool walk_next(walk *w);

bool node_is_element(node *n);
GumboTag node_tag(node *n);                     /* GUMBO_TAG_LAST for what is no element. */
span node_text(node *n);                        /* Empty for what is no text. */
span node_attribute(node *n, const char *name); /* Its `ptr` is NULL if there is none. */
bool node_is_unseen(node *n);                   /* Scripts, styles and the like. */
/* 0 for what flows within a line, 1 for a line of its own, 2 for a paragraph. */
int node_breaks(node *n);
bool node_is_struck(node *n);   /* What follows must not run on from it: "$20$10". */
bool node_is_exponent(node *n); /* A raised number, which must not run on from what it follows. */
span node_first_text(node *root);
node *node_find(node *root, GumboTag wanted);

/* What the writers of text and Markdown work from. */
typedef struct {
    node *root;
    url base;
    const charset *encoding;
    bool main_only;
} outline;

/* The page's main content; or, of a page that is all menu, the whole, which is better than nothing. */
outline outline_of_main(const outline *whole);
/* Whether a node is to be left out: it is unseen or, with main_only, a menu, a footer or a banner. */
bool outline_omits(const outline *o, node *n);
bool outline_resolve(const outline *o, span reference, buf *out);

void write_text(const outline *o, node *from, buf *out);
/* False if it grows past the limit, as it can when every link repeats a long <base>. */
bool write_markdown(const outline *o, size_t most_bytes, buf *out);
/* For a text that is not HTML. */
void write_markdown_verbatim(span text, buf *out);
