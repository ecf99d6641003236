/* base/ids.h: what hosts and URLs are called in the store. dedup/keys.h makes these from URLs. */
#pragma once

#include "base/wire.h"

/* 64 bits of the SHA-256 of the host's name, less any "www.". The first byte is its cluster slot. */
typedef uint64_t host_id;

#define SLOT_COUNT 256
#define URL_KEY_SIZE 20

/* The host id, then 96 bits of the SHA-256 of the URL. Keys of one host lie together on disk. */
typedef struct {
    char bytes[URL_KEY_SIZE];
} url_key;

static inline unsigned host_slot(host_id host)
{
    return (unsigned)(host >> 56);
}

static inline span url_key_span(const url_key *key)
{
    return (span){key->bytes, URL_KEY_SIZE};
}

static inline url_key url_key_from(span bytes)
{
    url_key key = {{0}};
    memcpy(key.bytes, bytes.ptr, MIN(bytes.len, URL_KEY_SIZE));
    return key;
}

static inline bool url_key_equal(const url_key *a, const url_key *b)
{
    return memcmp(a->bytes, b->bytes, URL_KEY_SIZE) == 0;
}

static inline host_id url_key_host(const url_key *key)
{
    return wire_fixed_at(url_key_span(key), 0, sizeof(host_id));
}
