#include "base/wire.h"

void wire_put(buf *out, uint64_t number)
{
    char *to = buf_room(out, 10);
    size_t len = 0;
    for (; number >= 0x80; number >>= 7)
        to[len++] = (char)(number | 0x80);
    to[len++] = (char)number;
    out->len += len;
}

void wire_put_span(buf *out, span bytes)
{
    wire_put(out, bytes.len);
    buf_add(out, bytes);
}

void wire_set_fixed(char *to, uint64_t number, size_t width)
{
    for (size_t i = width; i--; number >>= 8)
        to[i] = (char)number;
}

void wire_put_fixed(buf *out, uint64_t number, size_t width)
{
    wire_set_fixed(buf_room(out, width), number, width);
    out->len += width;
}

static void spoil(wire *in)
{
    *in = (wire){SPAN(""), true};
}

uint64_t wire_get(wire *in)
{
    uint64_t number = 0;
    for (size_t i = 0; i < in->rest.len && i < 10; i++) {
        unsigned char byte = (unsigned char)in->rest.ptr[i];
        number |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            in->rest = span_after(in->rest, i + 1);
            return number;
        }
    }
    spoil(in);
    return 0;
}

int64_t wire_get_int(wire *in)
{
    uint64_t number = wire_get(in);
    if (number < UINT64_C(1) << 62)
        return (int64_t)number;
    spoil(in);
    return 0;
}

span wire_get_raw(wire *in, size_t len)
{
    if (len > in->rest.len)
        spoil(in);
    span bytes = span_first(in->rest, len);
    in->rest = span_after(in->rest, len);
    return bytes;
}

span wire_get_span(wire *in)
{
    return wire_get_raw(in, wire_get(in));
}

uint64_t wire_fixed_at(span bytes, size_t offset, size_t width)
{
    bytes = span_first(span_after(bytes, offset), width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.ptr[i];
    return number;
}
