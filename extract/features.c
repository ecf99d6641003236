#include "extract/features.h"

#define ALIKE_SLOTS 4096

/* Near enough to a logarithm, and the same on every machine: a float's bits rise with it. */
static float scale(float count)
{
    float number = count + 1;
    int32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (float)(bits - (127 << 23)) / (float)(8 << 23);
}

typedef struct {
    const page_blocks *page;
    const float *all;
    float *bytes_before, *prose_before; /* For each block. */
    uint16_t alike[ALIKE_SLOTS];
} measurer;

static uint16_t *count_of_alike(measurer *m, const unit *u)
{
    return &m->alike[(u->likeness + u->parent * 0x9e3779b1U) * 0x85ebca6bU >> 20];
}

static features measure(measurer *m, const unit *u)
{
    const float *own = u->sums, *all = m->all;
    uint32_t headline = m->page->headline;
    bool has_headline = headline != UINT32_MAX, is_before = has_headline && u->end <= headline,
         is_after = has_headline && u->first > headline;
    float per_byte = 1 / (own[SUM_BYTES] + 1), per_block = 1 / own[SUM_BLOCKS],
          of_bytes = 1 / (all[SUM_BYTES] + 1), of_prose = 1 / (all[SUM_PROSE_BYTES] + 1);
    float around = u->parent == NO_BOX ? own[SUM_BYTES] : box_at(m->page, u->parent)->sums[SUM_BYTES];
    return (features){{
        scale(own[SUM_BYTES]),
        scale(own[SUM_BLOCKS] - 1),
        scale(own[SUM_BYTES] * per_block),
        scale(own[SUM_LINKS]) * 2,
        scale(own[SUM_IMAGES]) * 2,
        scale(own[SUM_CONTROLS]) * 2,
        scale(own[SUM_ELEMENTS] * per_block) * 2,
        scale((float)*count_of_alike(m, u) - 1) * 2,
        scale(all[SUM_BYTES] / 1000),
        own[SUM_BYTES] * of_bytes,
        own[SUM_BYTES] / (around + 1),
        own[SUM_PROSE_BYTES] * of_prose,
        own[SUM_PROSE_BYTES] * per_byte,
        own[SUM_LINKED_BYTES] * per_byte,
        own[SUM_REPEATED_BYTES] * per_byte,
        own[SUM_STRONG_BYTES] * per_byte,
        MIN(own[SUM_STOPS] * per_byte * 20, 2),
        MIN(own[SUM_DIGITS] * per_byte * 4, 2),
        MIN(own[SUM_CAPITALS] * per_byte * 3, 2),
        own[SUM_SENTENCES] * per_block,
        own[SUM_HEADINGS] * per_block,
        own[SUM_TITLE_LIKENESS] * per_block * 2,
        own[SUM_LINKS_WITHIN] / (own[SUM_LINKS] + 1),
        m->bytes_before[u->first] * of_bytes,
        m->prose_before[u->first] * of_prose,
        (m->prose_before[u->first] + own[SUM_PROSE_BYTES]) * of_prose,
        (float)u->first / all[SUM_BLOCKS],
        (float)u->end / all[SUM_BLOCKS],
        has_headline && !is_before && !is_after,
        is_before,
        is_after ? scale((float)(u->first - headline)) : 0,
        is_after ? (m->prose_before[u->first] - m->prose_before[headline]) * of_prose : 0,
    }};
}

void features_measure(const page_blocks *p, features *out)
{
    uint32_t count = block_count(p);
    float *before = mem_zeroed(2 * ((size_t)count + 1) * sizeof *before);
    measurer m = {p, box_at(p, box_count(p) - 1)->sums, before, before + count + 1};
    for (uint32_t i = 0; i < count; i++) {
        m.bytes_before[i + 1] = m.bytes_before[i] + block_at(p, i)->sums[SUM_BYTES];
        m.prose_before[i + 1] = m.prose_before[i] + block_at(p, i)->sums[SUM_PROSE_BYTES];
    }
    for (uint32_t i = 0; i < count + box_count(p); i++) {
        uint16_t *alike = count_of_alike(&m, unit_at(p, i));
        *alike += *alike < UINT16_MAX;
    }
    for (uint32_t i = 0; i < count + box_count(p); i++)
        out[i] = measure(&m, unit_at(p, i));
    free(before);
}
