/* cluster/nats.h: a connection to NATS: plain messages, and requests with their replies. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "cluster/server.h"

#define MOST_MESSAGE_BYTES (700 * KIB)

typedef struct nats nats;

typedef enum {
    LINK_FOR_LEASES, /* A silent server is left within seconds. */
    LINK_FOR_BULK,   /* A ping may have to wait behind much data. */
} link_use;

/* Once connected it reconnects for ever, unless its login is refused. No message of its has a password in it.
 * NULL on failure. */
nats *nats_connect(const nats_address *address, link_use use, error *err);
bool nats_is_closed(nats *n);
void nats_close(nats *n); /* Accepts NULL. Close its callers first. */
uint64_t nats_reconnections(nats *n);
const char *nats_shown_address(const nats *n);

typedef struct {
    char text[160];
} nats_name;

/* tiptoe.CRAWL.KIND, with .NUMBER after it unless that is negative. */
nats_name nats_subject(const nats *n, const char *kind, int64_t number);

/* Plain messages. The listener runs on a thread of the library's, until nats_stop_listening. */
typedef void nats_listener(void *context, span message, const char *reply_to);
bool nats_listen(nats *n, nats_name subject, nats_listener *listener, void *context, error *err);
void nats_stop_listening(nats *n);
void nats_send(nats *n, const char *subject, span message);
/* An answer of any size, for nats_await. */
void nats_reply(nats *n, const char *reply_to, span answer);

/* Requests and their replies. A caller belongs to one thread. */
typedef struct caller caller;

caller *caller_new(nats *n, usec patience);
void caller_free(caller *c); /* Accepts NULL. */
/* One question at a time may await its answer, which replaces *answer. False if none comes. */
void nats_ask(caller *c, nats_name subject, span question);
bool nats_await(caller *c, buf *answer);

typedef struct {
    const char *subject, *id;
    span body;
    json_t *reply; /* The caller of nats_request_all owns it. NULL where no one serves the subject. */
} nats_request;

/* False if a reply did not come in time. */
bool nats_request_all(caller *c, nats_request *requests, size_t count, error *err);
nats *caller_connection(const caller *c);
const char *nats_crawl_name(const nats *n);
