/* cluster/streams.h: the little of JetStream that tiptoe uses: append to a stream, and read it by a cursor
 * from its leader. Consumers and locks are not used, because with three replicas a compare-and-set can have
 * several winners and a direct read can be stale. */
#pragma once

#include "cluster/nats.h"

#define CONTROL_STREAM "control"
#define JOURNAL_STREAM "journal"
#define CHANGES_STREAM "changes"

typedef struct {
    uint64_t id; /* It differs for a stream that has been made anew. */
    uint64_t last;
    int replicas;
    bool is_gone; /* NATS says that there is no such stream. */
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
