/* base/coding.h: HTTP's content codings. A coder belongs to one thread. */
#pragma once

#include "base/buf.h"

#define MOST_CODINGS 4
#define ZSTD_MOST_WINDOW_LOG 25

typedef enum { CODING_NONE, CODING_GZIP, CODING_DEFLATE, CODING_BROTLI, CODING_ZSTD } coding;

/* Takes names out of a Content-Encoding value, up to the first that we know. */
coding coding_next(span *codings);

typedef struct coder coder;

typedef enum { DECODED, DECODE_TOO_LARGE, DECODE_BROKEN } decode_result;

coder *coder_new(void);
void coder_free(coder *c); /* Accepts NULL. */

/* Whether a Content-Encoding value names any coding that we know. Other names, such as "none" or
 * "UTF-8", are mistakes of the server and mean that nothing was done to the body. */
bool coding_applies(span codings);

/* Undoes the codings, last first, into *out, which it replaces. No stage may pass `limit` bytes. */
decode_result coder_decode(coder *c, span codings, span in, size_t limit, buf *out);

bool is_gzip(span bytes);

/* Each appends one whole frame or member, at a fast level. */
void coder_zstd(coder *c, span in, buf *out);
void coder_gzip(coder *c, span in, buf *out);
