/* frontier/domains.h: counts over all the hosts of a registrable domain.
 * Those may lie in any slot, so each host's share is kept apart, and is told to every frontier. */
#pragma once

#include "frontier/env.h"

counter domain_share(counter_kind kind, host_id domain, host_id host);
uint64_t domain_total(txn *t, counter_kind kind, host_id domain);
bool is_domain_share(counter c);

/* Gives whether the share has grown. The second tells of that. */
bool domain_raise(txn *t, counter share, uint64_t value);
void domain_note(const frontier_env *env, counter share, uint64_t value);
