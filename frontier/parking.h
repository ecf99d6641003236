/* frontier/parking.h: origins that fail: when they are tried again, and when they are parked with their
 * URLs intact. */
#pragma once

#include "frontier/hosts.h"

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    usec last_reply_at;
    bool is_offline;
    unsigned notices;
    json_t *news; /* A list of {host, detail}, for those that have been parked lately. */
} parking;

usec retry_wait(uint32_t failures);
bool origin_is_parked(const frontier_env *env, const origin_record *o);
usec origin_ready_at(const frontier_env *env, const origin_record *o);
void origin_wait_until(host_cache *hosts, host *h, uint32_t origin, usec time);

/* Some server has answered, so the network is up. */
void parking_note_contact(parking *p);
void parking_note_reply(parking *p, host *h, uint32_t origin, bool is_healthy);
/* Of the record, only the failure, the status and the detail are read. */
void parking_note_trouble(parking *p, host *h, uint32_t origin, const fetch_record *outcome,
                          bool with_robots);
/* For a host that has been set aside, since its pause is past --max-wait. */
void parking_note_long_pause(parking *p, const host *h, usec pause);
/* The next form to try of a seed that had no scheme, if this origin's trouble calls for one. */
bool parking_fallback(const parking *p, const host *h, uint32_t origin, span target, buf *out);
bool parking_release(parking *p, host *h); /* Gives whether it was parked. */
