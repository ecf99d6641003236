#include "cluster/control_stream.h"

#include <unistd.h>

#define READ_AT_ONCE 64
#define KEPT_BEFORE_CHECKPOINT 256

static nats_name subject_of(caller *c, const char *kind)
{
    return nats_subject(caller_connection(c), kind, -1);
}

static bool restore(caller *c, const control_reader *reader, uint64_t *cursor, error *err)
{
    stream_message last = {subject_of(c, CONTROL_STREAM ".checkpoint"), .wants_last = true};
    ownership o = {0};
    bool ok = stream_read(c, CONTROL_STREAM, &last, 1, err);
    if (ok && last.sequence && ownership_decode(buf_span(&last.data), &o) && o.sequence > *cursor) {
        reader->restore(reader->context, buf_span(&last.data));
        *cursor = o.sequence;
    }
    ownership_free(&o);
    buf_free(&last.data);
    return ok;
}

/* Every message is read by its exact number. One that is missing has been purged, and then a
 * checkpoint must stand in for it: to skip it would be to disagree with the other nodes. */
bool control_stream_read(caller *c, const control_reader *reader, uint64_t *cursor, uint64_t last, error *err)
{
    stream_message *batch = mem_zeroed(READ_AT_ONCE * sizeof *batch);
    heartbeat *h = mem_zeroed(sizeof *h);
    bool ok = *cursor || restore(c, reader, cursor, err);
    while (ok && *cursor < last) {
        size_t count = MIN(last - *cursor, READ_AT_ONCE), i = 0;
        for (size_t j = 0; j < count; j++)
            batch[j].sequence = *cursor + 1 + j;
        ok = stream_read(c, CONTROL_STREAM, batch, count, err);
        for (; ok && i < count && batch[i].sequence; i++) {
            bool is_heartbeat = span_begins(buf_span(&batch[i].data), "H") &&
                                heartbeat_decode(span_after(buf_span(&batch[i].data), 1), h);
            reader->apply(reader->context, ++*cursor, is_heartbeat ? h : NULL, batch[i].time);
        }
        uint64_t before = *cursor;
        if (ok && i < count)
            ok = restore(c, reader, cursor, err) &&
                 (*cursor > before ||
                  FAIL(err, "the control stream lacks message %llu", (unsigned long long)before + 1));
    }
    for (size_t i = 0; i < READ_AT_ONCE; i++)
        buf_free(&batch[i].data);
    free(batch);
    free(h);
    return ok;
}

static void restore_plain(void *o, span checkpoint)
{
    ownership_decode(checkpoint, o);
}

static void apply_plain(void *o, uint64_t sequence, const heartbeat *h, usec server_time)
{
    ((ownership *)o)->sequence = sequence;
    if (h)
        ownership_apply(o, sequence, h, server_time);
}

bool control_stream_load(caller *c, ownership *out, error *err)
{
    stream_info info;
    uint64_t cursor = 0;
    usec start = clock_wall();
    /* A stream that is new, or has just changed its leader, may drop a request without a word. */
    for (int tries = 0; tries < 5 && stream_open(c, CONTROL_STREAM, false, &info, err); tries++) {
        if (control_stream_read(c, &(control_reader){restore_plain, apply_plain, out}, &cursor, info.last,
                                err)) {
            out->read_at = start;
            return true;
        }
        usleep(200000);
    }
    return false;
}

bool control_stream_append(caller *c, const heartbeat *h, uint64_t *sequence, error *err)
{
    stream_message message = {subject_of(c, CONTROL_STREAM ".heartbeat")};
    buf_add_char(&message.data, 'H');
    heartbeat_encode(h, &message.data);
    bool ok = stream_append(c, &message, 1, err);
    *sequence = message.sequence;
    buf_free(&message.data);
    return ok;
}

bool control_stream_checkpoint(caller *c, span checkpoint, uint64_t as_of, error *err)
{
    stream_message message = {subject_of(c, CONTROL_STREAM ".checkpoint")};
    buf_add(&message.data, checkpoint);
    bool ok = stream_append(c, &message, 1, err) &&
              stream_purge(c, CONTROL_STREAM, subject_of(c, CONTROL_STREAM ".*"),
                           as_of - MIN(as_of, KEPT_BEFORE_CHECKPOINT), err);
    buf_free(&message.data);
    return ok;
}
