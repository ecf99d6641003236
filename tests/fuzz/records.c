#include "replication/records.h"
#include "cluster/ownership.h"
#include "export/entry.h"
#include "storage/bodies.h"
#include "storage/hosts.h"
#include "storage/piles.h"
#include "tests/fuzz/fuzz.h"

/* The same bytes are read as every kind of stored record, and as a cluster's messages. */
void fuzz(span input)
{
    buf text = {0};
    host_record host;
    if (host_record_decode(input, &host)) {
        for (uint32_t i = 0; i < host_origin_count(&host); i++) {
            origin_add_text(&host, i, &text);
            origin_add_trouble(host_origin(&host, i), &text);
        }
        host_record_free(&host);
    }
    url_record record;
    if (url_record_decode(input, &record))
        url_state_name(record.state);
    queue_entry_decode(input, &(queue_entry){0});
    skip_entry_decode(input, &(skip_entry){0});
    body_record_decode(input, &(body_record){0});
    pile_entry_next(&(wire){input, false}, &(pile_entry){0});
    record_read_event(input, 0, &(frontier_event){0}, &(uint64_t){0});
    entry_decode(&(wire){input, false}, &(entry){0});

    /* With a right checksum, so that the fuzzer gets past it. */
    fetch_record fetch;
    buf_set(&text, input);
    wire_put_fixed(&text, hash_of(input, 0), 4);
    if (fetch_record_decode(buf_span(&text), &fetch))
        change_name(fetch.change);

    static heartbeat message;
    static ownership state;
    ownership_decode(input, &state);
    if (heartbeat_decode(input, &message))
        ownership_apply(&state, 1, &message, 0);
    ownership_free(&state);
    buf_free(&text);
}
