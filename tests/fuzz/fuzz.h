/* tests/fuzz/fuzz.h: each file here is one libFuzzer target, seeded from the folder of its name. */
#pragma once

#include "base/buf.h"

void fuzz(span input);

/* NOLINTNEXTLINE(misc-definitions-in-headers): each target is a program of one file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((span){(const char *)data, size});
    return 0;
}

static inline void insist(bool condition)
{
    if (!condition)
        abort();
}
