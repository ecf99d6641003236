/* cluster/nats.h: a connection to NATS, and the little of JetStream that tiptoe uses: append to a
 * stream, and read it by a cursor from its leader. Consumers and locks are not used, because with
 * three replicas a compare-and-set can have several winners and a direct read can be stale. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "cluster/server.h"

#define MOST_MESSAGE_BYTES (700 * KIB)

typedef struct nats nats;

/* Once connected it reconnects for ever. No message of its has a password in it. NULL on failure. */
nats *nats_connect(const nats_address *address, error *err);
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
/* An answer of any size, for nats_call. */
void nats_reply(nats *n, const char *reply_to, span answer);

/* Requests and their replies. A caller belongs to one thread. */
typedef struct caller caller;

caller *caller_new(nats *n, usec patience);
void caller_free(caller *c); /* Accepts NULL. */
bool nats_call(caller *c, nats_name subject, span question, buf *answer, error *err);

typedef struct {
    uint64_t id; /* It differs for a stream that has been made anew. */
    uint64_t last;
    int replicas;
} stream_info;

/* A stream is named by its kind, and takes that kind's subjects. It is replicated three times if it can be.
 */
bool stream_open(caller *c, const char *kind, bool creates, stream_info *info, error *err);
bool stream_get_info(caller *c, const char *kind, stream_info *info, error *err);
bool stream_purge(caller *c, const char *kind, nats_name subject, uint64_t before, error *err);

typedef struct {
    nats_name subject;
    uint64_t sequence; /* To read from, and then the one found or given; 0 if there is none. */
    bool wants_last;
    usec time;
    buf data;
    const char *id; /* For an append: the server drops a repeat of it for a while. */
} stream_message;

/* Each of these has all its requests in flight at once. A failed append may have taken effect in part. */
bool stream_append(caller *c, stream_message *messages, size_t count, error *err);
bool stream_read(caller *c, const char *kind, stream_message *messages, size_t count, error *err);

/* Whether the stream has lost a message that it once had. The time may be 0 if it is not known. */
bool stream_has_gone_back(caller *c, const char *kind, uint64_t sequence, usec time, bool *has, error *err);
