/* base/wire.h: the encoding of every stored record and every message between processes.
 *
 * Numbers are LEB128 and bytes carry their length. A reader that runs out of input marks itself
 * bad and gives zeros, so a decoder reads all of its fields and checks once. */
#pragma once

#include "base/buf.h"

typedef struct {
    span rest;
    bool bad;
} wire;

void wire_put(buf *out, uint64_t number);
void wire_put_span(buf *out, span bytes);
/* Big-endian in `width` bytes, so that keys sort by their numbers. */
void wire_set_fixed(char *to, uint64_t number, size_t width);
void wire_put_fixed(buf *out, uint64_t number, size_t width);

uint64_t wire_get(wire *in);
/* A time, a size or a count. A value too large to add to another marks the reader bad. */
int64_t wire_get_int(wire *in);
span wire_get_span(wire *in);
span wire_get_raw(wire *in, size_t len);
uint64_t wire_fixed_at(span bytes, size_t offset, size_t width);

/* Whether there is more to read. */
static inline bool wire_more(const wire *in)
{
    return in->rest.len && !in->bad;
}
