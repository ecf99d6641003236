/* export/wishes.h: what publishers object to, as a page, its headers and its site say it. */
#pragma once

#include "export/query.h"
#include "parser/document.h"

#define WISHES(X)                                                                                            \
    X(NOINDEX, "noindex")                                                                                    \
    X(NOARCHIVE, "noarchive")                                                                                \
    X(NOSNIPPET, "nosnippet")                                                                                \
    X(NOAI, "noai")                                                                                          \
    X(NOIMAGEAI, "noimageai")                                                                                \
    X(TDM, "tdm-reservation")                                                                                \
    X(NO_SEARCH, "search=no") X(NO_AI_INPUT, "ai-input=no") X(NO_AI_TRAIN, "ai-train=no")

#define WISH_AS_ENUM(id, name) WISH_##id,
enum { WISHES(WISH_AS_ENUM) WISH_COUNT };

const char *wish_name(unsigned wish);

/* Reads the robots.txt and the tdmrep.json of origins, and remembers what some hundreds of them say. */
typedef struct site_book site_book;

site_book *site_book_new(void);
void site_book_free(site_book *book);
/* What the site says of a URL, as Content-Signal spells it. It is good until the next call. */
span site_book_look_up(site_book *book, txn *t, const char *token, span url_text);

/* Gives a bit for each wish. */
unsigned wishes_of(span of_site, span headers, const facts *found);
bool wishes_object_to(unsigned wishes, purpose use);
