#include "base/buf.h"

#include <stdio.h>
#include <unicode/utf8.h>

#define KEPT_BYTES (1 * MIB)

void buf_grow(buf *b, size_t more)
{
    if (more > SIZE_MAX / 4)
        mem_exhausted();
    b->cap = MAX(MAX(b->cap + b->cap / 2, (size_t)64), b->len + more + 1);
    b->ptr = mem_resize(b->ptr, b->cap);
}

void buf_free(buf *b)
{
    free(b->ptr);
    *b = (buf){0};
}

void buf_reset(buf *b)
{
    if (b->cap > KEPT_BYTES)
        buf_free(b);
    b->len = 0;
}

void buf_add_zeros(buf *b, size_t len)
{
    memset(buf_room(b, len), 0, len);
    b->len += len;
}

void **buf_pointer_at(buf *b, size_t index)
{
    size_t needed = (index + 1) * sizeof(void *);
    if (needed > b->len)
        buf_add_zeros(b, needed - b->len);
    return BUF_ITEMS(*b, void *) + index;
}

void buf_vprintf(buf *b, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t room = 128;
    int len = vsnprintf(buf_room(b, room), room, format, args);
    if (len > 0 && (size_t)len >= room)
        vsnprintf(buf_room(b, (size_t)len + 1), (size_t)len + 1, format, again);
    va_end(again);
    b->len += (size_t)MAX(len, 0);
}

void buf_printf(buf *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(b, format, args);
    va_end(args);
}

void buf_add_lower(buf *b, span s)
{
    char *to = buf_room(b, s.len);
    for (size_t i = 0; i < s.len; i++)
        to[i] = to_lower(s.ptr[i]);
    b->len += s.len;
}

static void add_hex_byte(buf *b, unsigned char byte, const char *digits)
{
    buf_add_char(b, digits[byte >> 4]);
    buf_add_char(b, digits[byte & 15]);
}

void buf_add_hex(buf *b, span bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        add_hex_byte(b, (unsigned char)bytes.ptr[i], "0123456789abcdef");
}

void buf_add_percent(buf *b, unsigned char byte)
{
    buf_add_char(b, '%');
    add_hex_byte(b, byte, "0123456789ABCDEF");
}

void buf_add_code_point(buf *b, uint32_t code_point)
{
    uint8_t *to = (uint8_t *)buf_room(b, U8_MAX_LENGTH);
    size_t len = 0;
    U8_APPEND_UNSAFE(to, len, code_point);
    b->len += len;
}

void buf_add_collapsed(buf *b, span s)
{
    s = span_trim(s);
    char *to = buf_room(b, s.len), *start = to;
    bool was_blank = false;
    for (size_t i = 0; i < s.len; i++) {
        /* Without a branch, since where a word ends cannot be predicted. */
        bool is_blank = is_space(s.ptr[i]);
        *to = is_blank ? ' ' : s.ptr[i];
        to += !(is_blank & was_blank);
        was_blank = is_blank;
    }
    b->len += (size_t)(to - start);
}

void buf_add_percent_decoded(buf *out, span text)
{
    for (size_t i = 0; i < text.len; i++) {
        int value = percent_value(span_after(text, i));
        buf_add_char(out, value < 0 ? text.ptr[i] : (char)value);
        i += value < 0 ? 0 : 2;
    }
}
