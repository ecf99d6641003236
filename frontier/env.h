/* frontier/env.h: the circumstances that every part of the frontier reads, and only frontier.c changes. */
#pragma once

#include "base/slots.h"
#include "dedup/keys.h"
#include "frontier/event.h"
#include "settings/settings.h"

typedef struct {
    txn *txn; /* The open one. */
    const settings *settings;
    usec now, wall; /* The first is on the crawl's clock. */
    int64_t run;
    slot_set held;
    name_cache *names;
    event_listener *listener; /* May be NULL. */
    void *listener_context;
} frontier_env;

static inline bool env_holds(const frontier_env *env, host_id id)
{
    return slots_have(&env->held, host_slot(id));
}

static inline void env_tell(const frontier_env *env, const frontier_event *event)
{
    if (env->listener)
        env->listener(env->listener_context, event);
}

static inline host_id env_host_id(const frontier_env *env, const url *u)
{
    return cached_host_id(env->names, u->host);
}

static inline host_id env_domain_id(const frontier_env *env, const url *u)
{
    return cached_domain_id(env->names, u->host);
}

static inline url_key env_key(const frontier_env *env, const url *u)
{
    return url_key_in(env_host_id(env, u), u);
}
