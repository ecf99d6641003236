#include "export/near.h"

#include "base/digest.h"
#include "export/kinds.h"

#define RUN_WORDS 3
#define LEAST_WORDS 8
#define EMPTY_BIN UINT64_MAX
/* Texts that share 80% meet in some band 999 times in 1,000, and those that share 30% once in 100. */
#define BAND_SIZE 6
#define BANDS (SIGNATURE_SIZE / BAND_SIZE)
#define LEAST_EQUAL (SIGNATURE_SIZE * 8 / 10)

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

static uint64_t hash_in_lower_case(span word)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < word.len; i++)
        hash = hash * 131 + (unsigned char)to_lower(word.ptr[i]);
    return hash;
}

/* A short text leaves bins empty. Each borrows from a full one, in an order that all texts share. */
static uint64_t value_of_bin(const uint64_t *least, uint64_t bin)
{
    uint64_t value = least[bin];
    for (uint64_t attempt = 0; value == EMPTY_BIN; attempt++)
        value = least[hash_of((span){(const char *)&attempt, sizeof attempt}, bin) % SIGNATURE_SIZE];
    return value;
}

/* One hash deals the runs into bins, and each bin keeps its least. That estimates as well as a hash for
 * each place of the signature would, at one step a word. */
void signature_of(span text, signature *out)
{
    uint64_t least[SIGNATURE_SIZE], run[RUN_WORDS] = {0};
    memset(least, 0xff, sizeof least);
    size_t words = 0;
    for (span word; (word = next_word(&text)).len; words++) {
        memmove(run, run + 1, sizeof run - sizeof *run);
        run[RUN_WORDS - 1] = hash_in_lower_case(word);
        uint64_t hash = hash_of((span){(const char *)run, sizeof run}, 0), bin = hash % SIGNATURE_SIZE;
        least[bin] = MIN(least[bin], hash / SIGNATURE_SIZE);
    }
    out->is_set = words >= LEAST_WORDS;
    for (uint64_t bin = 0; out->is_set && bin < SIGNATURE_SIZE; bin++)
        out->least[bin] = (uint16_t)value_of_bin(least, bin);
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
