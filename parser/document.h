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

typedef struct link_sink link_sink;

/* How its text is got: a row of the table in extract/extractor.c. */
typedef enum { TEXT_NONE, TEXT_PLAIN, TEXT_HTML, TEXT_PDF } text_kind;

typedef struct {
    const char *media_types; /* With spaces between. */
    text_kind text;
    void (*find_links)(const document *doc, link_sink *sink);
    void (*find_facts)(const document *doc, facts *out);
    void (*add_bare_text)(const document *doc, buf *out); /* Linear, and only to tell two versions apart. */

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
