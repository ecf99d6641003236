/* parser/document.h: a decoded reply, and what each content type can find in one. */
#pragma once

#include "base/error.h"
#include "url/url.h"

typedef struct {
    url url;
    span headers; /* Of the response. */
    span media_type;
    span body;
    bool is_sitemap;          /* It was named as one, whatever it claims to be. */
    const char *robots_token; /* For directives that address one crawler. */
} document;

/* What a linear scan can tell. All is UTF-8, and empty where the document has none. */
typedef struct {
    buf title, description, language, canonical;
    buf json_ld;    /* Each block behind its length (base/wire.h). */
    buf directives; /* The robots directives that apply to us, with commas between. */
    buf tdm_reservation, tdm_policy;
} facts;

/* What needs a full parse, which only a child process may do: see parser/extractor.h. */
typedef enum {
    PART_TEXT,
    PART_MAIN_TEXT, /* Without menus and footers, whether or not WANT_MAIN_CONTENT says so. */
    PART_MARKDOWN,
    PART_LINKS, /* Pairs of URL and anchor text, each behind its length. */
    PART_COUNT,
} part;

#define WANT(part) (1U << (part))
#define WANT_MAIN_CONTENT WANT(PART_COUNT)

typedef struct {
    buf parts[PART_COUNT];
    buf problem; /* Why there is no text, if there should have been. */
} extraction;

typedef struct link_sink link_sink;

typedef struct {
    const char *media_types; /* With spaces between. */
    void (*find_links)(const document *doc, link_sink *sink);
    void (*find_facts)(const document *doc, facts *out);
    void (*extract)(const document *doc, unsigned wanted, extraction *out);
    void (*add_bare_text)(const document *doc, buf *out); /* Linear, and only to tell two versions apart. */
    bool needs_child;                                     /* Its `extract` may crash or run away. */
} content_type;

/* Never NULL, but any of the functions may be. */
const content_type *content_type_of(const document *doc);
bool document_is_html(const document *doc);

span declared_media_type(span headers); /* Empty if they give none. */
/* The media type that the header gives or, where it gives none, that the body shows. */
span document_media_type(span headers, span body);
/* The encoding of a text that is not HTML. Takes any byte order mark off *body. */
const charset *document_text_charset(const document *doc, span *body);
/* Appends the whole body as UTF-8. */
void document_decode(const document *doc, buf *out);

/* The same for two documents that differ only in their markup, scripts and white space. Never 0. */
uint64_t document_text_hash(const document *doc);

void document_facts(const document *doc, facts *out); /* Replaces what *out held. */
void facts_free(facts *f);
void extraction_reset(extraction *e);
void extraction_free(extraction *e);
