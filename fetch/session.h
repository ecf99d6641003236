/* fetch/session.h: one libcurl handle, and the transfer that it is running. Only fetcher.c uses it. */
#pragma once

#include "base/spool.h"
#include "fetch/jar.h"
#include "fetch/request_headers.h"
#include "fetch/watches.h"

/* What the sessions of one fetcher share. */
typedef struct {
    fetch_config config;
    fetch_listener listener;
    watches *sockets;
    buf opened; /* By descriptor: not NULL for a socket that we opened, and so are told of when it closes. */
    size_t body_bytes;
} session_commons;

typedef struct {
    session_commons *commons;
    CURL *easy;
    CURLSH *caches;
    struct curl_slist *pin;
    uint64_t occupant, pin_hash;
    cookie_jar jar;
    request_headers headers;
    verifier verifier;
    bool needs_http1, accepts_bad_certificate;
    const char *proxy;
    struct curl_slist
        *tunnel; /* The address that an HTTP proxy is asked for in place of the name, or NULL. */
    bool proxy_refuses_tunnel;

    fetch_request request;
    fetch_reply reply;
    usec started, sent_at;
    size_t header_bytes, body_bytes;
    span signature; /* What the body has yet to begin with. */
    spool spill;    /* For a body that memory has no room for. */
    bool headers_done, connected_anew, refused_private, tried_again;
    char message[CURL_ERROR_SIZE];
} session;

session *session_new(session_commons *commons);
void session_free(session *s);

void session_prepare(session *s, const fetch_request *request);
/* Completes s->reply. */
void session_conclude(session *s, CURLcode result);
