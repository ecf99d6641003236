/* crawler/bodies.h: from the bytes of a reply to its whole body, past the mistakes that servers make; and on
 * to the bytes that are stored. */
#pragma once

#include "base/coding.h"
#include "fetch/request.h"
#include "frontier/job.h"

typedef struct {
    coder *coder;
    const char *folder; /* For files, where bodies are too large for memory; or NULL. */
    buf codings;        /* The reply's Content-Encoding. It is emptied if the body is not in it after all. */
    buf room, packed;
    span file;
    bool lacks_room;
} body_decoder;

/* *body is good until the reset. Gives the failure that stands, which may not be the reply's own. */
failure body_decode(body_decoder *d, const fetch_reply *reply, size_t limit, span *body);
/* Gives the job the bytes to store. It may take the reply's. */
void body_pack(body_decoder *d, job *j, fetch_reply *reply, span body);
/* For one that the reply does not name. The body must then be decoded anew. */
void body_decoder_add_coding(body_decoder *d, const char *innermost);
void body_decoder_reset(body_decoder *d);
void body_decoder_free(body_decoder *d);
