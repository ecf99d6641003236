#include "base/span.h"

#include <stdckdint.h>

#include "base/mem.h"

int hex_value(char c)
{
    if (is_digit(c))
        return c - '0';
    c = to_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool span_begins(span s, const char *word)
{
    return span_is(span_first(s, strlen(word)), word);
}

bool span_ends(span s, const char *word)
{
    size_t len = strlen(word);
    return s.len >= len && span_is(span_after(s, s.len - len), word);
}

size_t span_search(span s, const char *word)
{
    size_t len = strlen(word);
    for (size_t i = 0; i + len <= s.len; i++)
        if (span_is((span){s.ptr + i, len}, word))
            return i;
    return s.len;
}

bool span_among(span s, const char *words)
{
    if (!s.len)
        return false;
    const char initials[] = {s.ptr[0], is_letter(s.ptr[0]) ? s.ptr[0] ^ 0x20 : 0, 0};
    for (const char *at = words; (at = strpbrk(at, initials)); at++) {
        size_t same = 0;
        while (same < s.len && at[same] && at[same] != ' ' && to_lower(at[same]) == to_lower(s.ptr[same]))
            same++;
        if (same == s.len && (!at[same] || at[same] == ' ') && (at == words || at[-1] == ' '))
            return true;
    }
    return false;
}

bool span_is_ascii(span s)
{
    unsigned char all = 0;
    for (size_t i = 0; i < s.len; i++)
        all |= (unsigned char)s.ptr[i];
    return all < 0x80;
}

bool span_is_digits(span s)
{
    for (size_t i = 0; i < s.len; i++)
        if (!is_digit(s.ptr[i]))
            return false;
    return s.len > 0;
}

span span_trim_start(span s)
{
    while (s.len && is_space(s.ptr[0]))
        s = span_after(s, 1);
    return s;
}

span span_trim(span s)
{
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    return span_trim_start(s);
}

span span_after_last(span s, char c)
{
    const char *at = s.len ? memrchr(s.ptr, c, s.len) : NULL;
    return at ? span_between(at + 1, span_end(s)) : s;
}

span span_cut(span *rest, char separator)
{
    span piece = span_first(*rest, span_index(*rest, separator));
    *rest = span_after(span_after(*rest, piece.len), 1);
    return piece;
}

span span_line(span *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '\n' && rest->ptr[len] != '\r')
        len++;
    span line = span_first(*rest, len);
    *rest = span_after(*rest, len + (span_starts(span_after(*rest, len), SPAN("\r\n")) ? 2 : 1));
    return line;
}

span span_word(span *rest)
{
    while (rest->len && (is_space(rest->ptr[0]) || rest->ptr[0] == ','))
        *rest = span_after(*rest, 1);
    size_t len = 0;
    while (len < rest->len && !is_space(rest->ptr[len]) && rest->ptr[len] != ',')
        len++;
    span word = span_first(*rest, len);
    *rest = span_after(*rest, len);
    return word;
}

bool span_to_number(span s, uint64_t *out)
{
    if (!span_is_digits(s))
        return false;
    uint64_t value = 0;
    for (size_t i = 0; i < s.len; i++)
        if (ckd_mul(&value, value, 10) || ckd_add(&value, value, s.ptr[i] - '0'))
            value = UINT64_MAX;
    *out = value;
    return true;
}

char *span_copy(span s)
{
    char *copy = mem_resize(NULL, s.len + 1);
    span_store(s, copy, s.len + 1);
    return copy;
}

void span_store(span s, char *to, size_t size)
{
    s = span_first(s, size - 1);
    if (s.len)
        memcpy(to, s.ptr, s.len);
    to[s.len] = '\0';
}

int percent_value(span at)
{
    bool is_escape =
        at.len >= 3 && at.ptr[0] == '%' && hex_value(at.ptr[1]) >= 0 && hex_value(at.ptr[2]) >= 0;
    return is_escape ? hex_value(at.ptr[1]) * 16 + hex_value(at.ptr[2]) : -1;
}
