/* crawler/bodies.h: from the bytes of a reply to its whole body, past the mistakes that servers make. */
#pragma once

#include "base/coding.h"
#include "fetch/request.h"

/* *codings is the reply's Content-Encoding, and is emptied if the body is not in it after all. *body borrows
 * from the reply or from *room. Gives the failure that stands, which may not be the reply's own. */
failure body_decode(coder *c, const fetch_reply *reply, size_t limit, buf *codings, buf *room, span *body);
