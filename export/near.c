#include "export/near.h"

#include "base/digest.h"

#define RUN_WORDS 3
#define LEAST_WORDS 8
/* Texts that share 80% meet in some band 999 times in 1,000, and those that share 30% once in 100. */
#define BAND_SIZE 6
#define BANDS (SIGNATURE_SIZE / BAND_SIZE)
#define LEAST_EQUAL (SIGNATURE_SIZE * 8 / 10)

enum { KIND_BAND = 'B', KIND_TEXT = 'T' };

/* Chinese and Japanese have no spaces, so there each character counts as a word. */
static span next_word(span *text)
{
    while (text->len && (unsigned char)text->ptr[0] < 0x80 && !is_alnum(text->ptr[0]))
        *text = span_after(*text, 1);
    size_t len = 0;
    for (; len < text->len; len++) {
        unsigned char c = (unsigned char)text->ptr[len];
        if (c >= 0xe3 && c <= 0xe9 && !len)
            len = 3;
        if ((c >= 0xe3 && c <= 0xe9) || (c < 0x80 && !is_alnum((char)c)))
            break;
    }
    span word = span_first(*text, len);
    *text = span_after(*text, len);
    return word;
}

void signature_of(span text, signature *out)
{
    uint32_t least[SIGNATURE_SIZE], factors[SIGNATURE_SIZE];
    for (uint32_t i = 0; i < SIGNATURE_SIZE; i++) {
        least[i] = UINT32_MAX;
        factors[i] = (uint32_t)hash_of(SPAN("factor"), i) | 1;
    }
    uint64_t run[RUN_WORDS] = {0};
    size_t words = 0;
    buf lower = {0};
    for (span word; (word = next_word(&text)).len; lower.len = 0) {
        buf_add_lower(&lower, word);
        memmove(run, run + 1, sizeof run - sizeof *run);
        run[RUN_WORDS - 1] = hash_of(buf_span(&lower), 0);
        uint32_t hash = (uint32_t)hash_of((span){(const char *)run, sizeof run}, 0);
        for (size_t i = 0; i < SIGNATURE_SIZE; i++)
            least[i] = MIN(least[i], hash * factors[i]);
        words++;
    }
    buf_free(&lower);
    out->is_set = words >= LEAST_WORDS;
    for (size_t i = 0; i < SIGNATURE_SIZE; i++)
        out->least[i] = (uint16_t)least[i];
}

static uint64_t band_of(const signature *s, size_t band)
{
    return hash_of((span){(const char *)(s->least + band * BAND_SIZE), BAND_SIZE * sizeof *s->least}, band);
}

static bool is_near(const signature *s, span stored)
{
    size_t equal = 0;
    for (size_t i = 0; i < SIGNATURE_SIZE && stored.len >= sizeof s->least; i++)
        equal += memcmp(&s->least[i], stored.ptr + i * sizeof *s->least, sizeof *s->least) == 0;
    return equal >= LEAST_EQUAL;
}

/* A band holds only the first text that had it, so the work for one text has a bound. */
bool near_find_or_add(scratch *index, const signature *s, span name, buf *original)
{
    for (size_t band = 0; s->is_set && band < BANDS; band++) {
        uint64_t key = band_of(s, band);
        span id, text;
        if (scratch_get(index, KIND_BAND, (span){(const char *)&key, sizeof key}, &id) &&
            scratch_get(index, KIND_TEXT, id, &text) && is_near(s, text)) {
            buf_set(original, span_after(text, sizeof s->least));
            return true;
        }
    }
    if (!s->is_set)
        return false;
    uint64_t number = hash_of(name, 0);
    span id = {(const char *)&number, sizeof number};
    buf text = {0};
    BUF_PUSH(&text, s->least);
    buf_add(&text, name);
    scratch_add(index, KIND_TEXT, id, buf_span(&text));
    buf_free(&text);
    for (size_t band = 0; band < BANDS; band++) {
        uint64_t key = band_of(s, band);
        scratch_add(index, KIND_BAND, (span){(const char *)&key, sizeof key}, id);
    }
    return false;
}
