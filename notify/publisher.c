#include "notify/publisher.h"

void publisher_close(publisher *p)
{
    caller_free(p->caller);
    nats_close(p->nats);
    p->caller = NULL;
    p->nats = NULL;
}

bool publisher_send(publisher *p, const json_t *events, error *err)
{
    stream_info info;
    if (p->nats && nats_is_closed(p->nats)) /* Its login was refused. */
        publisher_close(p);
    if (!p->nats && (p->nats = nats_connect(&p->address, LINK_FOR_BULK, err)))
        p->caller = caller_new(p->nats, 5 * SECOND);
    if (!p->nats || !stream_open(p->caller, CHANGES_STREAM, true, &info, err))
        return false;
    size_t i, count = json_array_size(events);
    json_t *event;
    stream_message *messages = mem_zeroed(count * sizeof *messages);
    json_array_foreach (events, i, event) {
        json_put(event, "id", json_sprintf("%s-%lld", p->crawl_id, json_get_int(event, "cursor")));
        messages[i] =
            (stream_message){nats_subject(p->nats, CHANGES_STREAM, -1), .id = json_get_text(event, "id")};
        json_write(event, &messages[i].data);
    }
    bool ok = stream_append(p->caller, messages, count, err);
    for (i = 0; i < count; i++)
        buf_free(&messages[i].data);
    free(messages);
    return ok;
}
