/* parser/content_types.h: the table of content types, and what each can find in a document. */
#pragma once

#include "parser/links.h"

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

/* Appends the whole body as UTF-8. */
void document_decode(const document *doc, buf *out);

/* The same for two documents that differ only in their markup, scripts and white space. Never 0. */
uint64_t document_text_hash(const document *doc);

void document_facts(const document *doc, facts *out); /* Replaces what *out held. */
/* From the body, then from the headers. */
void links_find(const document *doc, link_sink *sink);
