/* url/url.h: http and https URLs, parsed as the WHATWG URL Standard says.
 * A finished URL is ASCII, and has no userinfo. It has a fragment only as the route of a page that scripts
 * draw. */
#pragma once

#include "base/charset.h"

#define URL_MOST_BYTES 8192

/* The parts of a finished URL. All borrow from its text. */
typedef struct {
    span text;
    span origin; /* https://example.com:8443 */
    span host;   /* IPv6 stands in brackets. */
    span target; /* All that follows the origin. */
    span path;
    span query; /* With its "?", or empty. */
    span route; /* With its "#", or empty. */
    uint16_t port;
    bool https;
} url;

typedef enum { URL_OK, URL_OTHER_SCHEME, URL_INVALID } url_result;

/* Resolves UTF-8 input against a base, which may be NULL and must not borrow from *out. Appends the
 * finished URL to *out, or nothing. The query is encoded in `encoding`; NULL means UTF-8. */
url_result url_parse(span input, const url *base, const charset *encoding, buf *out);

/* Follows url_parse: appends the input's fragment if it names a page, as "#/guide" and "#!guide" do. */
void url_add_route(span input, buf *out);

/* Splits text that url_parse made. False if it cannot be such text. */
bool url_view(span text, url *out);

/* Parses what a user typed, where the scheme may be left out. *guessed then says that https was assumed. */
url_result url_parse_typed(span input, buf *out, bool *guessed);

/* What a server is asked for: the path and the query. */
static inline span url_request_target(const url *u)
{
    return span_first(u->target, u->target.len - u->route.len);
}

static inline span url_without_route(const url *u)
{
    return span_first(u->text, u->text.len - u->route.len);
}

/* Its text up to the last slash of its path, which is what a relative link keeps. */
static inline span url_folder(const url *u)
{
    return span_between(u->text.ptr, span_after_last(u->path, '/').ptr);
}
