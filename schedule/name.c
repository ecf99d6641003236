#include "schedule/name.h"

/* When the DNS server is down, the last answer is better than none. */
#define STALE_LIFE (30 * SECOND)

void name_prefer(name_state *name, const ip_address *address)
{
    address_list *list = &name->addresses;
    for (unsigned i = 1; i < list->count; i++) {
        if (memcmp(&list->items[i], address, sizeof *address) == 0) {
            ip_address first = list->items[0];
            list->items[0] = list->items[i];
            list->items[i] = first;
        }
    }
}

void name_take_answer(name_state *name, failure f, const address_list *addresses, usec lifetime, usec now)
{
    name->ticket = 0;
    if (f == FAILURE_DNS && name->addresses.count) {
        lifetime = STALE_LIFE;
    } else {
        ip_address in_use = name->addresses.items[0];
        name->failure = f;
        name->addresses = *addresses;
        name_prefer(name, &in_use);
    }
    name->renew_at = now + lifetime - lifetime / 5;
    name->expires = now + lifetime;
}
