/* fetch/seat.h: one libcurl handle, and the transfer that it is running. Only fetcher.c uses it. */
#pragma once

#include "fetch/fetcher.h"
#include "fetch/watches.h"

/* What the seats of one fetcher share. */
typedef struct {
    fetch_config config;
    fetch_listener listener;
    watches *sockets;
    buf opened; /* By descriptor: not NULL for a socket that we opened, and so are told of when it closes. */
    buf header_text;
    struct curl_slist *header_list;
    size_t body_bytes;
} seat_commons;

typedef struct {
    seat_commons *commons;
    CURL *easy;
    CURLSH *caches;
    struct curl_slist *pin;
    uint64_t tenant, pin_hash;
    size_t cookie_bytes;
    bool needs_http1, accepts_bad_certificate;
    bool has_secrets; /* Cookies of the user's, or a login. */
    struct curl_slist *own_headers;
    const char *proxy;

    fetch_request request;
    fetch_reply reply;
    usec started, sent_at;
    size_t header_bytes, body_bytes;
    int spill; /* The file that the body goes on in, or -1. */
    bool headers_done, connected_anew, refused_private, tried_again;
    char message[CURL_ERROR_SIZE];
} seat;

void seat_commons_open(seat_commons *commons);
void seat_commons_close(seat_commons *commons);

seat *seat_new(seat_commons *commons);
void seat_free(seat *s);

void seat_prepare(seat *s, const fetch_request *request);
/* Completes s->reply. */
void seat_conclude(seat *s, CURLcode result);
