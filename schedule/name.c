#include "schedule/name.h"

/* When the DNS server is down, the last answer is better than none. */
#define STALE_LIFE (30 * SECOND)

static void rotate(address_list *list)
{
    ip_address first = list->items[0];
    memmove(list->items, list->items + 1, (list->count - 1) * sizeof first);
    list->items[list->count - 1] = first;
}

void name_prefer(name_state *name, const ip_address *address)
{
    address_list *list = &name->addresses;
    unsigned at = 0;
    while (at < list->count && memcmp(&list->items[at], address, sizeof *address) != 0)
        at++;
    for (unsigned i = 0; at < list->count && i < at; i++)
        rotate(list);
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

bool name_pass_over(name_state *name)
{
    if (name->addresses.count)
        rotate(&name->addresses);
    return ++name->passed_over < name->addresses.count;
}
