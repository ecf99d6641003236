/* base/digest.h: SHA-256 where a collision would lose data, and XXH3 where it would not. */
#pragma once

#include "base/span.h"

#define SHA256_SIZE 32

typedef struct {
    char bytes[SHA256_SIZE];
} sha256;

sha256 sha256_of(span bytes);

static inline span sha256_span(const sha256 *digest)
{
    return (span){digest->bytes, SHA256_SIZE};
}

/* Of a file, from its start to its end. */
bool sha256_of_file(int fd, sha256 *out);

typedef struct {
    uint64_t low, high;
} wide_hash;

uint64_t hash_of(span bytes, uint64_t seed);
wide_hash wide_hash_of(span bytes, uint64_t seed);
uint64_t random_number(void);
