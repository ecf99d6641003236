/* cluster/control_stream.h: reads the control stream: from its last checkpoint, and then message by message.
 */
#pragma once

#include "cluster/ownership.h"
#include "cluster/streams.h"

typedef struct {
    /* Replaces all that is known. */
    void (*restore)(void *context, span checkpoint);
    /* `h` is NULL for a message that is no heartbeat. */
    void (*apply)(void *context, uint64_t sequence, const heartbeat *h, usec server_time);
    void *context;
} control_reader;

/* Reads what comes after *cursor, up to `last`, and moves the cursor. */
bool control_stream_read(caller *c, const control_reader *reader, uint64_t *cursor, uint64_t last,
                         error *err);
/* The present state, for a client or for a node that is about to join. */
bool control_stream_load(caller *c, ownership *out, error *err);

bool control_stream_append(caller *c, const heartbeat *h, uint64_t *sequence, error *err);
/* Also drops the messages that are well before it. */
bool control_stream_checkpoint(caller *c, span checkpoint, uint64_t as_of, error *err);
