#include "crawler/bodies.h"

#include "base/headers.h"
#include "parser/document.h"

#include <stdio.h>

/* We never ask for a range, so a 206 must have every byte: "bytes 0-946/947". */
static bool lacks_bytes(const fetch_reply *reply)
{
    span range = headers_get(buf_span(&reply->headers), "content-range");
    char whole[64];
    snprintf(whole, sizeof whole, "0-%zu/%zu", reply->body.len - 1, reply->body.len);
    return reply->status == 206 && !span_is(span_trim(span_after(range, strlen("bytes "))), whole);
}

/* Some servers compress a body and keep its old length, so that it seems to be cut short. */
static bool has_declared_length(const fetch_reply *reply, span body)
{
    uint64_t declared;
    return span_to_number(headers_get(buf_span(&reply->headers), "content-length"), &declared) &&
           declared == body.len;
}

/* A page with no markup is more likely some proxy's complaint. */
static bool is_plain_after_all(const fetch_reply *reply)
{
    span raw = buf_span(&reply->body), type = declared_media_type(buf_span(&reply->headers));
    return looks_uncompressed(raw) &&
           (span_has(raw, '<') || !(span_ends(type, "html") || span_ends(type, "xml")));
}

failure body_decode(coder *c, const fetch_reply *reply, size_t limit, buf *codings, buf *room, span *body)
{
    failure f = reply->failure ? reply->failure : lacks_bytes(reply) ? FAILURE_PARTIAL : FAILURE_NONE;
    span raw = *body = buf_span(&reply->body);
    if (!coding_applies(buf_span(codings)) || (f && f != FAILURE_BROKEN && f != FAILURE_TIMEOUT))
        return f;
    decode_result result = coder_decode(c, buf_span(codings), raw, limit, room);
    /* Brotli and deflate have no signature, and a few letters are an empty stream of theirs. */
    if ((result == DECODE_BROKEN || (result == DECODED && !room->len)) && !f && is_plain_after_all(reply)) {
        codings->len = 0;
        return FAILURE_NONE;
    }
    *body = buf_span(room);
    if (f)
        return result == DECODED && raw.len && has_declared_length(reply, *body) ? FAILURE_NONE : f;
    return result == DECODED ? FAILURE_NONE : result == DECODE_TOO_LARGE ? FAILURE_TOO_LARGE : FAILURE_CODING;
}
