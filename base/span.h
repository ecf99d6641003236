/* base/span.h: borrowed bytes with a length. "Case" always means ASCII case. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *ptr;
    size_t len;
} span;

#define SPAN(literal) ((span){"" literal, sizeof(literal) - 1})
/* The two arguments of a "%.*s". */
#define SPAN_ARG(s) (int)(s).len, (s).len ? (s).ptr : ""

static inline span span_of(const char *text)
{
    return (span){text ? text : "", text ? strlen(text) : 0};
}

static inline span span_between(const char *from, const char *to)
{
    return (span){from, (size_t)(to - from)};
}

static inline const char *span_end(span s)
{
    return s.len ? s.ptr + s.len : s.ptr;
}

static inline span span_first(span s, size_t n)
{
    return (span){s.ptr, n < s.len ? n : s.len};
}

static inline span span_after(span s, size_t n)
{
    return n < s.len ? (span){s.ptr + n, s.len - n} : (span){span_end(s), 0};
}

/* By their bytes, like memcmp. A prefix comes first. */
static inline int span_compare(span a, span b)
{
    int order = a.len && b.len ? memcmp(a.ptr, b.ptr, a.len < b.len ? a.len : b.len) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool span_equal(span a, span b)
{
    return a.len == b.len && (!a.len || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool span_starts(span s, span prefix)
{
    return span_equal(span_first(s, prefix.len), prefix);
}

/* The index of the first c, or s.len. */
static inline size_t span_index(span s, char c)
{
    const char *at = s.len ? memchr(s.ptr, c, s.len) : NULL;
    return at ? (size_t)(at - s.ptr) : s.len;
}

static inline bool span_has(span s, char c)
{
    return span_index(s, c) < s.len;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool is_letter(char c)
{
    return (unsigned)(((unsigned char)c | 0x20) - 'a') < 26;
}

static inline bool is_alnum(char c)
{
    return is_digit(c) || is_letter(c);
}

/* White space as HTML and HTTP count it. */
static inline bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

/* Whether s is the word, in any case. */
static inline bool span_is(span s, const char *word)
{
    for (size_t i = 0; i < s.len; i++)
        if (!word[i] || to_lower(s.ptr[i]) != to_lower(word[i]))
            return false;
    return !word[s.len];
}

int hex_value(char c);      /* -1 for no hex digit. */
int percent_value(span at); /* Of the %XX that it begins with, or -1. */

bool span_begins(span s, const char *word);   /* In any case. */
bool span_ends(span s, const char *word);     /* In any case. */
size_t span_search(span s, const char *word); /* In any case. The index, or s.len. */
bool span_among(span s, const char *words);   /* In any case, among words parted by spaces. */
bool span_is_ascii(span s);
bool span_is_digits(span s);
span span_trim(span s);
span span_trim_start(span s);
/* What follows the last c, or all of s. */
span span_after_last(span s, char c);

/* Takes what stands before the next separator out of *rest, and drops the separator. */
span span_cut(span *rest, char separator);
/* Takes the next line, whether it ends in LF, CR or CRLF. */
span span_line(span *rest);
/* Takes the next word, where white space and commas part words. Empty at the end. */
span span_word(span *rest);

/* Reads a whole decimal number. One that is too large becomes UINT64_MAX. */
bool span_to_number(span s, uint64_t *out);
char *span_copy(span s); /* With a NUL. The caller frees it. */
/* Copies as much as fits, with a NUL. */
void span_store(span s, char *to, size_t size);
