/* extract/model.h: a small neural network that judges each block of a page. training/train.py fits it, and
 * computes just the same.
 *
 * Every block and box is first described by its measures and its clues. Then, in each round, a box learns of
 * the blocks within it, and a block of its boxes and its neighbours. */
#pragma once

#include "extract/features.h"

#define WIDTH 16
#define ROUNDS 2
#define CLUE_SLOTS 4096
#define CLUE_SCALE 32.0F

typedef float matrix[WIDTH][WIDTH];

typedef struct {
    matrix own, within;
    float verdicts[3][WIDTH], unit_bias[WIDTH];
    matrix block, parent, ancestors, page, previous, next;
    float block_bias[WIDTH], out[WIDTH], out_bias;
} model_round;

typedef struct {
    struct {
        uint32_t hash; /* 0 for a free slot. One that finds its own taken has the next. */
        int8_t values[WIDTH];
    } clues[CLUE_SLOTS];
    float measures[FEATURES][WIDTH], bias[WIDTH];
    model_round rounds[ROUNDS];
} model;

extern const model TRAINED_MODEL;

/* Gives, for each block of a page that has some, how likely it is to be of the main content. */
void model_judge(const model *m, const page_blocks *p, float *likelihoods);
