/* base/buf.h: owned bytes that grow. A zeroed buf is empty. It also serves as an array of structs.
 * Whoever fills one from the network or a decoder checks its own limit first. */
#pragma once

#include "base/mem.h"
#include "base/span.h"

#include <stdarg.h>

typedef struct {
    char *ptr;
    size_t len, cap;
} buf;

#define BUF_ITEMS(b, type) ((type *)(void *)(b).ptr)
#define BUF_COUNT(b, type) ((b).len / sizeof(type))
#define BUF_PUSH(b, item) buf_add((b), (span){(const char *)&(item), sizeof(item)})
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare. */
#define BUF_EACH(b, type, item)                                                                              \
    for (type *item = BUF_ITEMS(b, type); item && (char *)item < (b).ptr + (b).len; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void buf_grow(buf *b, size_t more);
void buf_free(buf *b);
/* Empties a buffer that is used again and again, and lets go of memory that a rare large use left. */
void buf_reset(buf *b);

/* Room for `more` bytes at the end. The caller adds what it wrote to len. */
static inline char *buf_room(buf *b, size_t more)
{
    if (b->cap - b->len <= more)
        buf_grow(b, more);
    return b->ptr + b->len;
}

static inline void buf_add(buf *b, span s)
{
    if (s.len) {
        memcpy(buf_room(b, s.len), s.ptr, s.len);
        b->len += s.len;
    }
}

static inline void buf_add_char(buf *b, char c)
{
    *buf_room(b, 1) = c;
    b->len++;
}

static inline void buf_add_text(buf *b, const char *text)
{
    buf_add(b, span_of(text));
}

static inline void buf_set(buf *b, span s)
{
    b->len = 0;
    buf_add(b, s);
}

static inline span buf_span(const buf *b)
{
    return (span){b->ptr ? b->ptr : "", b->len};
}

/* The contents with a NUL after them, until the next change. */
static inline const char *buf_text(buf *b)
{
    *buf_room(b, 1) = '\0';
    return b->ptr;
}

static inline void buf_swap(buf *a, buf *b)
{
    buf was = *a;
    *a = *b;
    *b = was;
}

void buf_add_zeros(buf *b, size_t len);
/* For a buf of pointers: the place of one. The array grows to hold it, with NULL in new places. */
void **buf_pointer_at(buf *b, size_t index);

[[gnu::format(printf, 2, 3)]] void buf_printf(buf *b, const char *format, ...);
[[gnu::format(printf, 2, 0)]] void buf_vprintf(buf *b, const char *format, va_list args);
void buf_add_lower(buf *b, span s);
void buf_add_hex(buf *b, span bytes);
void buf_add_percent_decoded(buf *out, span text);
void buf_add_percent(buf *b, unsigned char byte); /* As %XX. */
void buf_add_code_point(buf *b, uint32_t code_point);
/* Each run of white space becomes one space, and none is left at either end of s. */
void buf_add_collapsed(buf *b, span s);
