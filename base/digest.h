/* base/digest.h: SHA-256 where a collision would lose data, and XXH3 where it would not. */
#pragma once

#include "base/buf.h"

#define SHA256_SIZE 32

typedef struct {
    char bytes[SHA256_SIZE];
} sha256;

sha256 sha256_of(span bytes);

static inline span sha256_span(const sha256 *digest)
{
    return (span){digest->bytes, SHA256_SIZE};
}

/* For bytes that come in pieces. */
typedef struct evp_md_ctx_st sha256_stream;

sha256_stream *sha256_begin(void);
void sha256_add(sha256_stream *s, span bytes);
sha256 sha256_so_far(sha256_stream *s);
void sha256_free(sha256_stream *s); /* Accepts NULL. */

typedef struct {
    uint64_t low, high;
} wide_hash;

uint64_t hash_of(span bytes, uint64_t seed);
wide_hash wide_hash_of(span bytes, uint64_t seed);
uint64_t random_number(void);

void buf_add_base64(buf *b, span bytes);
void buf_add_base64_decoded(buf *b, span text); /* Adds nothing if it is malformed. */

static inline bool sha256_equal(const sha256 *a, const sha256 *b)
{
    return span_equal(sha256_span(a), sha256_span(b));
}
