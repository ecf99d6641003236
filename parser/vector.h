/* parser/vector.h: the one search that the tag scanner needs, for each instruction set.
 *
 * A matcher looks at the VECTOR_BYTES at p. It gives the index of the first byte that is a or b,
 * or is less than `below`; or VECTOR_BYTES if there is none. */
#pragma once

#include <stdint.h>

#define VECTOR_BYTES 32
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef unsigned matcher(const char *p, char a, char b, unsigned char below);

ALWAYS_INLINE unsigned match_plain(const char *p, char a, char b, unsigned char below)
{
    unsigned i = 0;
    while (i < VECTOR_BYTES && p[i] != a && p[i] != b && (unsigned char)p[i] >= below)
        i++;
    return i;
}

#if defined(__x86_64__)
#include <immintrin.h>
#define WITH_AVX2 __attribute__((target("avx2,bmi")))

ALWAYS_INLINE uint64_t half_sse2(const char *p, char a, char b, unsigned char below)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)p);
    __m128i hits =
        _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)), _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
    if (below)
        hits =
            _mm_or_si128(hits, _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8((char)(below - 1))), bytes));
    return (uint64_t)_mm_movemask_epi8(hits);
}

ALWAYS_INLINE unsigned match_sse2(const char *p, char a, char b, unsigned char below)
{
    return (unsigned)__builtin_ctzll(half_sse2(p, a, b, below) | half_sse2(p + 16, a, b, below) << 16 |
                                     UINT64_C(1) << 32);
}

WITH_AVX2 ALWAYS_INLINE unsigned match_avx2(const char *p, char a, char b, unsigned char below)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(const void *)p);
    __m256i hits = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(a)),
                                   _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b)));
    if (below)
        hits = _mm256_or_si256(
            hits, _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8((char)(below - 1))), bytes));
    return _tzcnt_u32((unsigned)_mm256_movemask_epi8(hits));
}

#elif defined(__aarch64__)
#include <arm_neon.h>

/* NEON has no movemask. A narrowing shift leaves four bits for each byte. */
ALWAYS_INLINE uint64_t half_neon(const char *p, char a, char b, unsigned char below)
{
    uint8x16_t bytes = vld1q_u8((const uint8_t *)p);
    uint8x16_t hits =
        vorrq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)a)), vceqq_u8(bytes, vdupq_n_u8((uint8_t)b)));
    if (below)
        hits = vorrq_u8(hits, vcltq_u8(bytes, vdupq_n_u8(below)));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(hits), 4)), 0);
}

ALWAYS_INLINE unsigned match_neon(const char *p, char a, char b, unsigned char below)
{
    uint64_t hits = half_neon(p, a, b, below);
    if (hits)
        return (unsigned)__builtin_ctzll(hits) / 4;
    hits = half_neon(p + 16, a, b, below);
    return hits ? 16 + (unsigned)__builtin_ctzll(hits) / 4 : VECTOR_BYTES;
}
#endif

/* The first such byte from p on, or `end`. Nothing past `end` is read. */
ALWAYS_INLINE const char *vector_find(matcher *match, const char *p, const char *end, char a, char b,
                                      unsigned char below)
{
    for (; end - p >= VECTOR_BYTES; p += VECTOR_BYTES) {
        unsigned at = match(p, a, b, below);
        if (at < VECTOR_BYTES)
            return p + at;
    }
    while (p < end && *p != a && *p != b && (unsigned char)*p >= below)
        p++;
    return p;
}
