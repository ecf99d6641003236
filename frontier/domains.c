#include "frontier/domains.h"

counter domain_share(counter_kind kind, host_id domain, host_id host)
{
    return (counter){domain, kind, host | 1};
}

uint64_t domain_total(txn *t, counter_kind kind, host_id domain)
{
    return counter_get(t, (counter){domain, kind});
}

bool is_domain_share(counter c)
{
    return c.subject & 1 && (c.kind == COUNT_DOMAIN_HOSTS || c.kind == COUNT_DOMAIN_PAGES);
}

bool domain_raise(txn *t, counter share, uint64_t value)
{
    uint64_t was = counter_get(t, share);
    if (value <= was)
        return false;
    counter_set(t, share, value);
    counter_set(t, (counter){share.owner, share.kind},
                domain_total(t, share.kind, share.owner) + value - was);
    return true;
}

void domain_note(const frontier_env *env, counter share, uint64_t value)
{
    if (domain_raise(env->txn, share, value))
        env_tell(env, &(frontier_event){EVENT_COUNTED, COMMON_SLOT, .counted = {share, value}});
}
