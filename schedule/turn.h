/* schedule/turn.h: one request, as far as the scheduler needs to know it. */
#pragma once

#include "base/address.h"
#include "base/pace.h"
#include "base/reasons.h"

typedef struct turn {
    struct turn *prev, *next;

    /* From the frontier. */
    span host_name;
    uint32_t depth;
    bool goes_first; /* Ahead of the host's queue: robots.txt, or what a page in the browser waits for. */
    bool is_retry;
    usec expires; /* With the robots.txt that allowed it. */

    /* From the scheduler. */
    unsigned place;
    uint64_t occupant; /* It changes when the place goes to another host. */
    address_list addresses;
    bool keep_connection;
    bool address_is_crowded; /* Other hosts have been turned away from it. */
    bool awaits_address;     /* So has this one, until scheduler_call_host names it. */
    pace pace;               /* The host's, after the reply. */
    bool halts_host;         /* The host waits until the frontier has seen this. */
    bool is_urgent;          /* The frontier should see it without delay. */

    /* From the worker. */
    bool sent;
    failure failure;
    int status;
    ip_address address;
    usec latency;
    usec retry_after; /* 0 if there was none. */
    size_t wire_bytes;
    bool is_bulky; /* The frontier will take long to store it. */
} turn;
