/* fetch/resolver.h: c-ares on an event loop, behind a cache that keeps TTLs. */
#pragma once

#include "settings/settings.h"

#include <uv.h>

typedef struct resolver resolver;

typedef struct {
    failure failure;
    address_list addresses;
    usec lifetime; /* From now. */
} dns_answer;

typedef void dns_listener(void *context, uint64_t ticket, span name, const dns_answer *answer);

/* The listener is called on the loop's thread. Borrows the settings. NULL on failure. */
resolver *resolver_new(uv_loop_t *loop, const settings *s, dns_listener *listener, void *context, error *err);
/* Drops what is unanswered. The memory goes when the loop next runs. Accepts NULL. */
void resolver_close(resolver *r);

/* From any thread. An answer in the last quarter of its life is looked up afresh, so that asking
 * ahead of need renews it. */
void resolver_ask(resolver *r, span name, uint64_t ticket);
