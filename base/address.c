#include "base/address.h"

#include "base/mem.h"

#include <arpa/inet.h>

typedef struct {
    unsigned char bytes[6];
    unsigned bits;
} network;

static const unsigned char MAPPED[12] = {[10] = 0xff, [11] = 0xff};
static const unsigned char NAT64[12] = {0x00, 0x64, 0xff, 0x9b};

/* IANA's special-purpose blocks that are not reachable everywhere, and multicast. */
static const network not_public_v4[] = {
    {{0}, 8},
    {{10}, 8},
    {{100, 64}, 10},
    {{127}, 8},
    {{169, 254}, 16},
    {{172, 16}, 12},
    {{192, 0, 0}, 24},
    {{192, 0, 2}, 24},
    {{192, 88, 99}, 24},
    {{192, 168}, 16},
    {{198, 18}, 15},
    {{198, 51, 100}, 24},
    {{203, 0, 113}, 24},
    {{224}, 3},
};
static const network global_v6 = {{0x20}, 3}, six_to_four = {{0x20, 0x02}, 16};
static const network not_public_v6[] = {
    {{0x20, 0x01}, 23}, {{0x20, 0x01, 0x0d, 0xb8}, 32}, {{0x3f, 0xff}, 20}};

static ip_address from_v4(const void *four_bytes)
{
    ip_address address;
    memcpy(address.bytes, MAPPED, sizeof MAPPED);
    memcpy(address.bytes + sizeof MAPPED, four_bytes, 4);
    return address;
}

bool address_parse(span text, ip_address *out)
{
    if (span_begins(text, "[") && span_ends(text, "]"))
        text = (span){text.ptr + 1, text.len - 2};
    char copy[INET6_ADDRSTRLEN + 1];
    span_store(text, copy, sizeof copy);
    struct in_addr v4;
    if (inet_pton(AF_INET, copy, &v4) != 1)
        return inet_pton(AF_INET6, copy, out->bytes) == 1;
    *out = from_v4(&v4);
    return true;
}

bool address_from_socket(const struct sockaddr *socket_address, ip_address *out)
{
    const void *any = socket_address;
    if (socket_address->sa_family == AF_INET)
        *out = from_v4(&((const struct sockaddr_in *)any)->sin_addr);
    else if (socket_address->sa_family == AF_INET6)
        memcpy(out->bytes, &((const struct sockaddr_in6 *)any)->sin6_addr, sizeof out->bytes);
    else
        return false;
    return true;
}

bool address_is_v4(const ip_address *address)
{
    return memcmp(address->bytes, MAPPED, sizeof MAPPED) == 0;
}

bool address_is_set(const ip_address *address)
{
    return memcmp(address, &(ip_address){0}, sizeof *address) != 0;
}

bool address_is_loopback(const ip_address *address)
{
    static const ip_address v6 = {{[15] = 1}};
    return address_is_v4(address) ? address->bytes[sizeof MAPPED] == 127
                                  : memcmp(address, &v6, sizeof v6) == 0;
}

address_text address_format(const ip_address *address)
{
    address_text out = {""};
    if (address_is_v4(address))
        inet_ntop(AF_INET, address->bytes + sizeof MAPPED, out.text, sizeof out.text);
    else if (address_is_set(address))
        inet_ntop(AF_INET6, address->bytes, out.text, sizeof out.text);
    return out;
}

static bool within(const unsigned char *bytes, const network *networks, size_t count)
{
    for (const network *n = networks; n < networks + count; n++) {
        unsigned whole = n->bits / 8, rest = n->bits % 8;
        if (memcmp(bytes, n->bytes, whole) == 0 &&
            (!rest || !((bytes[whole] ^ n->bytes[whole]) >> (8 - rest))))
            return true;
    }
    return false;
}

bool address_is_public(const ip_address *address)
{
    const unsigned char *bytes = address->bytes;
    /* These three forms carry an IPv4 address, and reach whatever it does. */
    if (address_is_v4(address) || memcmp(bytes, NAT64, sizeof NAT64) == 0)
        return !within(bytes + 12, not_public_v4, COUNT_OF(not_public_v4));
    if (within(bytes, &six_to_four, 1))
        return !within(bytes + 2, not_public_v4, COUNT_OF(not_public_v4));
    return within(bytes, &global_v6, 1) && !within(bytes, not_public_v6, COUNT_OF(not_public_v6));
}
