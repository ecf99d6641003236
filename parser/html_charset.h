/* parser/html_charset.h: the encoding of a page, decided as a browser decides it. */
#pragma once

#include "parser/document.h"
#include "parser/tags.h"

/* The encoding of a text that is not HTML. Takes any byte order mark off *body. */
const charset *document_text_charset(const document *doc, span *body);

/* The above, then the first <meta> that names one, then the XML declaration. A header's UTF-8 counts only if
 * the bytes are that. A page that declares nothing is UTF-8 if it can be, and otherwise what ICU takes it
 * for. */
const charset *html_charset(const document *doc, span *body);
/* The whole page. It borrows from the document, or from *room. */
span html_as_utf8(const document *doc, const charset **encoding, buf *room);

/* A page that is being scanned. Most are never decoded: the scanner reads their bytes, and the
 * encoding is worked out only when a value that is not ASCII turns up. */
typedef struct {
    tag_scanner scanner;
    const document *doc;
    const charset *encoding;
    buf decoded_page, decoded, value;
} html_source;

void html_source_open(html_source *source, const document *doc);
void html_source_close(html_source *source);
const charset *html_source_charset(html_source *source);
/* Raw bytes of the page as UTF-8. Good until the next call of this or the next function. */
span html_source_utf8(html_source *source, span raw);
/* The same, with character references decoded. */
span html_source_text(html_source *source, span raw, bool in_attribute);
