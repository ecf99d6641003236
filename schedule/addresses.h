/* schedule/addresses.h: the least time between two requests to one IP address, whatever their hosts.
 *
 * Connecting takes an unknown time, so an address is held from the start of a fetch until its request
 * leaves, and the delay runs from then. Those who find it taken wait in line, and only the first of a line
 * is ever on a timer. A line is short: further hosts are turned away, so that they need no place at work,
 * and are called in order as it shrinks. This is a part of the scheduler, and shares its lock. */
#pragma once

#include "base/address.h"
#include "base/heap.h"
#include "base/ids.h"
#include "base/map.h"

typedef struct address_state address_state;

typedef struct waiter {
    struct waiter *prev, *next;
    host_id host;
    bool is_served;      /* It has begun on its address, and is not turned away again. */
    address_state *line; /* That it stands in, or NULL. */
    address_state *held;
    bool was_displaced; /* It took too long to connect, and lost its hold. */
    usec claimed_at, slow_connect;
} waiter;

typedef struct {
    map addresses;
    usec delay, start;
    unsigned places, in_line;
    uint64_t turned_away;
    heap crowded;
    /* Tells the first of a line when it may claim again. */
    void (*call)(void *context, waiter *w, usec when);
    void *context;
} address_book;

void addresses_free(address_book *book);

typedef enum { ADDRESS_TAKEN, ADDRESS_IN_LINE, ADDRESS_TURNED_AWAY } claim;

claim addresses_claim(address_book *book, waiter *w, const ip_address *address, usec now);
bool address_is_crowded(const waiter *holder);
/* Ends the hold, for a request that is about to leave for `used`. False: it would be too soon. */
bool addresses_send(address_book *book, waiter *w, const ip_address *used, usec now);
/* Ends the hold or the wait. With `has_knocked`, the delay runs from now. */
void addresses_release(address_book *book, waiter *w, bool has_knocked, usec now);

/* A host that was turned away and may come now; or 0, and when to ask again. */
host_id addresses_call_host(address_book *book, usec now, usec *ask_again);

/* A 429 or 503 from most of an address's hosts slows the address, and other replies undo that. */
void addresses_note_reply(address_book *book, const ip_address *address, host_id host, bool overloaded,
                          usec now);
