/* frontier/addresses.h: the least time between two requests to one IP address, whatever their hosts.
 *
 * Connecting takes an unknown time, so an address is held from the start of a fetch until its
 * request leaves, and the delay runs from then. Those who find it taken wait in line, and only the
 * first of a line is ever on a timer. It is a part of the scheduler, and shares its lock. */
#pragma once

#include "base/address.h"
#include "base/ids.h"
#include "base/map.h"

typedef struct address_turn address_turn;

typedef struct waiter {
    struct waiter *prev, *next;
    address_turn *line; /* That it stands in, or NULL. */
    address_turn *held;
} waiter;

typedef struct {
    map turns;
    usec delay, start;
    /* Tells the first of a line when it may claim again. */
    void (*call)(void *context, waiter *w, usec when);
    void *context;
} address_book;

void addresses_free(address_book *book);

/* True: go ahead. False: it stands in line, and will be called; or, if *come_back is set, the line
 * is longer than `longest_line` and it should try again then. */
bool addresses_claim(address_book *book, waiter *w, const ip_address *address, usec now,
                     unsigned longest_line, usec *come_back);
/* Ends the hold or the wait. `used` is the address that a request has just left for, or NULL. */
void addresses_release(address_book *book, waiter *w, const ip_address *used, usec now);

/* A 429 or 503 from several of an address's hosts slows the address, and other replies undo that. */
void addresses_note_reply(address_book *book, const ip_address *address, host_id host, bool overloaded,
                          usec now);
