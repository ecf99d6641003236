#include "frontier/scope.h"

#include "frontier/tasks.h"
#include "url/prefix.h"

#define OWNER_BYTES 9

typedef struct {
    char bytes[OWNER_BYTES + 8];
} root;

/* A root that covers everything sorts first among its owner's. */
static root root_of(const frontier_env *env, host_id owner, span prefix)
{
    root r = {{(char)env->settings->scope}};
    wire_set_fixed(r.bytes + 1, owner, 8);
    wire_set_fixed(r.bytes + OWNER_BYTES, prefix.len ? hash_of(prefix, 0) | 1 : 0, 8);
    return r;
}

static bool has_root(const frontier_env *env, host_id owner, span prefix)
{
    root r = root_of(env, owner, prefix);
    return txn_get(env->txn, TABLE_SCOPE, (span){r.bytes, sizeof r.bytes}, NULL);
}

bool scope_add_root(const frontier_env *env, span key, uint32_t domain)
{
    if (!key.len || key.len > KEY_MOST_BYTES || txn_get(env->txn, TABLE_SCOPE, key, NULL))
        return false;
    txn_put(env->txn, TABLE_SCOPE, key, SPAN(""));
    tasks_add_judge(env->txn, domain);
    return true;
}

static void add_root(const frontier_env *env, const url *u, host_id owner, span prefix)
{
    if (has_root(env, owner, prefix))
        return;
    root r = root_of(env, owner, prefix);
    frontier_event e = {EVENT_ROOT, COMMON_SLOT,
                        .root = {{r.bytes, sizeof r.bytes}, skip_domain_of(env_domain_id(env, u))}};
    scope_add_root(env, e.root.key, e.root.domain);
    env_tell(env, &e);
}

bool scope_covers(const frontier_env *env, const url *u)
{
    int kind = env->settings->scope;
    if (kind == SCOPE_ANY || (kind == SCOPE_DOMAIN && has_root(env, env_domain_id(env, u), SPAN(""))))
        return true;
    host_id id = env_host_id(env, u);
    root whole = root_of(env, id, SPAN(""));
    scan roots = scan_prefix(TABLE_SCOPE, (span){whole.bytes, OWNER_BYTES});
    if (!scan_next(env->txn, &roots))
        return false;
    if (span_equal(scan_key(&roots), (span){whole.bytes, sizeof whole.bytes}))
        return true;
    for (size_t len = 1; len <= u->path.len; len++)
        if ((len == u->path.len || u->path.ptr[len] == '/') && has_root(env, id, span_first(u->path, len)))
            return true;
    return false;
}

void scope_add_seed(const frontier_env *env, const url *seed)
{
    int kind = env->settings->scope;
    if (kind != SCOPE_ANY)
        add_root(env, seed, kind == SCOPE_DOMAIN ? env_domain_id(env, seed) : env_host_id(env, seed),
                 kind == SCOPE_PREFIX ? prefix_of_seed(seed) : SPAN(""));
}

static bool left_its_domain(const frontier_env *env, const url *landing, const discovery *l)
{
    url seed;
    return !url_view(discovery_seed(env->txn, l), &seed) ||
           domain_id_of(seed.host) != domain_id_of(landing->host);
}

void scope_add_landing(const frontier_env *env, const url *landing, const discovery *l)
{
    span prefix = SPAN("");
    if (env->settings->scope == SCOPE_ANY || (l->flags & FOUND_AS_SEED))
        return;
    if (left_its_domain(env, landing, l) && !prefix_of_landing(landing, &prefix))
        return;
    if (prefix.len)
        add_root(env, landing, env_host_id(env, landing), prefix);
    else
        scope_add_seed(env, landing);
}
