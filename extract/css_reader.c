#include "extract/css_reader.h"

#define MOST_ESCAPE_DIGITS 6

void css_fail(css_reader *r, const char *expected)
{
    if (!r->expected)
        *r = (css_reader){span_after(r->rest, r->rest.len), expected, r->rest.ptr};
}

bool css_skip_blanks(css_reader *r)
{
    size_t before = r->rest.len;
    r->rest = span_trim_start(r->rest);
    return r->rest.len < before;
}

bool css_take(css_reader *r, const char *word)
{
    bool is_next = span_begins(r->rest, word);
    r->rest = span_after(r->rest, is_next ? strlen(word) : 0);
    return is_next;
}

void css_expect(css_reader *r, const char *word)
{
    css_skip_blanks(r);
    if (!css_take(r, word))
        css_fail(r, word);
}

static bool name_goes_on(const css_reader *r)
{
    return r->rest.len &&
           (is_alnum(r->rest.ptr[0]) || (r->rest.ptr[0] & 0x80) || span_has(SPAN("-_\\"), r->rest.ptr[0]));
}

bool css_name_follows(const css_reader *r)
{
    return name_goes_on(r) && !is_digit(r->rest.ptr[0]);
}

static void read_character(css_reader *r, buf *out)
{
    bool is_escaped = css_take(r, "\\");
    uint32_t code = 0;
    size_t digits = 0;
    for (; is_escaped && digits < MIN(r->rest.len, MOST_ESCAPE_DIGITS) && hex_value(r->rest.ptr[digits]) >= 0;
         digits++)
        code = code * 16 + (uint32_t)hex_value(r->rest.ptr[digits]);
    if (digits)
        buf_add_code_point(out, code && code <= 0x10ffff ? code : 0xfffd);
    else
        buf_add(out, span_first(r->rest, 1));
    r->rest = span_after(r->rest, MAX(digits, 1));
    if (digits)
        css_take(r, " ");
}

static span read_word(css_reader *r, buf *room)
{
    for (room->len = 0; name_goes_on(r);)
        read_character(r, room);
    return buf_span(room);
}

span css_read_name(css_reader *r, buf *room)
{
    if (!css_name_follows(r))
        css_fail(r, "a name");
    return read_word(r, room);
}

span css_read_value(css_reader *r, buf *room)
{
    const char *quote = css_take(r, "\"") ? "\"" : css_take(r, "'") ? "'" : NULL;
    if (!quote && !name_goes_on(r))
        css_fail(r, "a value in quotes");
    if (!quote)
        return read_word(r, room);
    for (room->len = 0; r->rest.len && !span_begins(r->rest, quote);)
        read_character(r, room);
    css_expect(r, quote);
    return buf_span(room);
}

static int read_sign(css_reader *r)
{
    return css_take(r, "-") ? -1 : css_take(r, "+");
}

/* -1 if there is none. */
static int64_t read_number(css_reader *r)
{
    int64_t number = -1;
    for (; r->rest.len && is_digit(r->rest.ptr[0]); r->rest = span_after(r->rest, 1))
        number = MIN(MAX(number, 0) * 10 + (r->rest.ptr[0] - '0'), INT32_MAX);
    return number;
}

css_series css_read_series(css_reader *r)
{
    css_skip_blanks(r);
    if (css_take(r, "odd"))
        return (css_series){2, 1};
    if (css_take(r, "even"))
        return (css_series){2, 0};
    int64_t sign = read_sign(r) < 0 ? -1 : 1, number = read_number(r), step = 0;
    if (css_take(r, "n")) {
        step = sign * (number < 0 ? 1 : number);
        css_skip_blanks(r);
        sign = read_sign(r);
        css_skip_blanks(r);
        number = sign ? read_number(r) : 0;
    }
    if (number < 0)
        css_fail(r, "a number, odd, even or the like of 2n+1");
    return (css_series){step, sign * number};
}
