/* parser/document.h: a decoded reply, and its media type. */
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
    bool is_rendered;         /* The body is what a browser made of the reply, and its links may be routes. */
} document;

/* What a linear scan can tell. All is UTF-8, and empty where the document has none. */
typedef struct {
    buf title, description, language, canonical;
    buf json_ld;    /* Each block behind its length (base/wire.h). */
    buf directives; /* The robots directives that apply to us, with commas between. */
    buf tdm_reservation, tdm_policy;
} facts;

#define PDF_SIGNATURE "%PDF-"

bool looks_like_html(span body);
/* As text does, or a file of a kind that we know. */
bool looks_uncompressed(span body);
span declared_media_type(span headers); /* Empty if they give none. */
/* The media type that the header gives or, where it gives none or the body is a PDF, that the body shows. */
span document_media_type(span headers, span body);
void facts_free(facts *f);
