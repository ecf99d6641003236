/* base/address.h: IP addresses, and which of them are on the public internet. */
#pragma once

#include "base/clock.h"

#include <sys/socket.h>

/* IPv4 is held in its IPv6-mapped form. All zeros means none. */
typedef struct {
    unsigned char bytes[16];
} ip_address;

typedef struct {
    char text[48];
} address_text;

#define MOST_ADDRESSES 4

typedef struct {
    unsigned count;
    ip_address items[MOST_ADDRESSES];
} address_list;

bool address_parse(span text, ip_address *out); /* IPv6 may stand in brackets. */
bool address_from_socket(const struct sockaddr *socket_address, ip_address *out);
address_text address_format(const ip_address *address);
bool address_is_v4(const ip_address *address);
bool address_is_set(const ip_address *address);
bool address_is_loopback(const ip_address *address);
bool address_is_public(const ip_address *address);

static inline span address_span(const ip_address *address)
{
    return (span){(const char *)address->bytes, sizeof address->bytes};
}
