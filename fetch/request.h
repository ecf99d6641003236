/* fetch/request.h: what a fetcher is given, and what it gives back. */
#pragma once

#include "base/spool.h"
#include "fetch/access.h"
#include "fetch/trust.h"
#include "settings/settings.h"
#include "url/url.h"

#define MOST_WALL_BYTES (4 * KIB) /* Of a page that stands in the way of a client without cookies. */

typedef struct {
    url url;           /* Its text must end in a NUL, and last until the reply. */
    unsigned session;  /* It must be free. Low numbers cost the least. */
    uint64_t occupant; /* When this changes, the session starts afresh. */
    address_list addresses;
    bool allow_private, may_log_in, keep_connection;
    bool is_robots; /* Of a larger body, the reply then holds the start. */
    bool is_redirected;
    bool host_gave_pages;
    bool follows_cookie, has_come_back; /* A redirect on its way set a cookie; and has led back to it. */
    span headers;                       /* More lines. */
    span range;                         /* The same, but they are not recorded. */
    bool is_post;
    span upload;
    bool is_anonymous;     /* It goes without any cookies. */
    bool patient;          /* It has no time limit while bytes keep coming. */
    bool may_grow_patient; /* It becomes so if they come at a sane rate. */
    size_t most_bytes;
    void *tag;
} fetch_request;

typedef struct {
    failure failure;
    const char *detail;
    bool unwanted; /* It was dropped at its headers. */
    bool sent;
    bool is_unverified;             /* Under --accept-bad-certs. */
    bool has_login, has_lost_login; /* It went with the user's credentials; the server has taken a cookie of
                                       theirs away. */
    bool can_go_with_cookies;       /* It is small, and would get some that are held back if it were the next
                                       request too. */
    span issuer;                    /* Where the certificate that its chain lacks can be fetched. */
    int status;
    const char *protocol;
    ip_address address;
    usec latency, took;   /* To the first byte after sending, and in all. */
    span request_headers; /* Less credentials. Where there were any, Set-Cookie is left out of the reply's
                             too. */
    buf headers, body;    /* The listener may take these, and leave them zeroed. */
    size_t body_bytes;    /* That this request has received. */
    span file; /* The same. A spool that holds the body, of which `body` then has only the start. */
} fetch_reply;

static inline span reply_body(const fetch_reply *reply)
{
    return reply->file.len ? reply->file : buf_span(&reply->body);
}

static inline void reply_free(fetch_reply *reply)
{
    buf_free(&reply->headers);
    buf_free(&reply->body);
    spool_release(&reply->file);
}

typedef struct {
    /* Called as the request is about to leave. False withdraws it. */
    bool (*sending)(void *context, void *tag, const ip_address *address);
    /* Called when the headers are in. False drops the body, and so does a start that is not *signature. */
    bool (*wants)(void *context, void *tag, int status, span headers, span *signature);
    /* It may start another request. */
    void (*done)(void *context, void *tag, fetch_reply *reply);
    void *context;
} fetch_listener;

typedef struct {
    const settings *settings;
    trust *trust;
    access_rules *access;
    size_t body_memory;       /* Bodies that arrive beyond this wait in files, */
    const char *spill_folder; /* which go here. */
} fetch_config;
