/* base/charset.h: the encodings of the WHATWG Encoding Standard, converted by ICU. */
#pragma once

#include "base/buf.h"

#define UTF8_BOM "\xef\xbb\xbf"

typedef struct {
    const char *name; /* As the standard spells it. */
    const char
        *converter; /* ICU's name for the variant that browsers use. NULL: ICU lacks it, and iconv serves. */
    const char *labels;
} charset;

extern const charset *const CHARSET_UTF8, *const CHARSET_UTF16LE, *const CHARSET_UTF16BE,
                                                                      *const CHARSET_LATIN;

const charset *charset_by_label(span label); /* NULL if there is none. */
/* Takes a byte order mark off the text and gives its encoding, or gives NULL. */
const charset *charset_take_bom(span *text);
/* Whether the bytes of markup mean the same as in ASCII, so that it can be scanned undecoded. */
bool charset_keeps_ascii(const charset *c);

/* Appends valid UTF-8, with U+FFFD for what is malformed. */
void charset_decode(const charset *c, span bytes, buf *out);
/* Appends UTF-8 text in the encoding, as a URL's query wants it: what the encoding lacks
 * becomes "%26%23NNN%3B". */
void charset_encode_query(const charset *c, span text, buf *out);

/* Guesses from bytes that are not ASCII. NULL if there is no telling. */
const charset *charset_detect(span bytes);

bool is_utf8(span text);
/* Whether it is UTF-8 but for stray bytes. Text in another encoding fits it only here and there. */
bool is_mostly_utf8(span text);
/* The start of UTF-8 text, in at most so many bytes. */
span whole_characters(span text, size_t most);
/* Appends UTF-8 text in a form that is the same for upper and lower case. */
void fold_case(span text, buf *out);
