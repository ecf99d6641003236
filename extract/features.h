/* extract/features.h: the measures of blocks and boxes, as the numbers that the model reads. */
#pragma once

#include "extract/blocks.h"

#define FEATURES 32

typedef struct {
    float of[FEATURES];
} features;

/* Fills one for each block, and then one for each box. */
void features_measure(const page_blocks *p, features *out);
