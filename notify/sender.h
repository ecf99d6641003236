/* notify/sender.h: one channel's thread. It sends what the writer has committed for it, in order, and
 * tries again until that is taken or refused for good. A channel that is down therefore holds up nothing
 * else. */
#pragma once

#include "cluster/server.h"
#include "notify/rules.h"
#include "storage/txn.h"

#define ALERT_KEY_BYTES 16

typedef struct sender sender;

void alert_key(char *key, const char *channel, uint64_t number);

/* Each borrows all that it is given. `done` is the last number that has been sent. NULL on failure. */
sender *sender_for_channel(store *s, const channel_config *channel, error *err);
/* Puts the feed of changes on a NATS stream. Its numbers are the feed's cursors. */
sender *sender_for_feed(store *s, const nats_address *address, const char *crawl_id, uint64_t done,
                        error *err);
void sender_stop(sender *s);

typedef struct {
    uint64_t done, attempts_failed;
    error last_error; /* Empty after a success. */
    error last_refusal;
} sender_state;

sender_state sender_get_state(sender *s);
/* Fills an empty buf with the numbers that have been refused since the last call. Each is there before `done`
 * passes it. */
void sender_take_refused(sender *s, buf *numbers);
void sender_ring(sender *s);
/* The run is ending: what is left goes at once. */
void sender_hurry(sender *s);
