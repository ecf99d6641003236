/* schedule/name.h: what DNS has said about the name of a host that is at work, and for how long. */
#pragma once

#include "base/address.h"
#include "base/clock.h"
#include "base/reasons.h"

typedef struct {
    uint64_t hash, ticket; /* The latter is 0 unless a lookup is out. */
    address_list addresses;
    failure failure;
    unsigned passed_over; /* Addresses, since one last answered. */
    usec renew_at, expires;
} name_state;

void name_take_answer(name_state *name, failure f, const address_list *addresses, usec lifetime, usec now);
/* The address that the host's connection goes to stays first for as long as DNS still gives it. */
void name_prefer(name_state *name, const ip_address *address);
/* The first address did not answer, so the next takes its place. Gives whether that one is yet untried. */
bool name_pass_over(name_state *name);
