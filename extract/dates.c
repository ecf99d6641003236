#include "extract/dates.h"

#include "base/clock.h"

#include <stdio.h>

#define FIRST_YEAR 1980
#define LAST_YEAR 2100

typedef struct {
    span text;
    char before;    /* The last character before it that is no space. */
    unsigned value; /* Of a number, or of a month's name. */
    bool is_month;
} word;

static unsigned month_of(span name)
{
    static const char *const months[] = {"january jan januar janvier enero gennaio janeiro januari",
                                         "february feb februar février febrero febbraio fevereiro februari",
                                         "march mar märz mars marzo março maart",
                                         "april apr avril abril aprile",
                                         "may mai mayo maggio maio mei",
                                         "june jun juni juin junio giugno junho",
                                         "july jul juli juillet julio luglio julho",
                                         "august aug août agosto augustus",
                                         "september sep sept septembre septiembre settembre setembro",
                                         "october oct oktober octobre octubre ottobre outubro",
                                         "november nov novembre noviembre novembro",
                                         "december dec dezember décembre diciembre dicembre dezembro"};
    for (unsigned i = 0; name.len >= 3 && i < COUNT_OF(months); i++)
        if (span_among(name, months[i]))
            return i + 1;
    return 0;
}

static bool is_of_name(char c)
{
    return is_letter(c) || (unsigned char)c == 0xc3 || ((unsigned char)c > 0xa0 && (unsigned char)c < 0xc0);
}

static word next_word(span *rest)
{
    word w = {.before = ' '};
    do {
        for (; rest->len && !is_digit(rest->ptr[0]) && !is_of_name(rest->ptr[0]);
             *rest = span_after(*rest, 1))
            w.before = is_space(rest->ptr[0]) ? w.before : rest->ptr[0];
        size_t len = 0;
        bool is_number = rest->len && is_digit(rest->ptr[0]);
        while (len < rest->len && (is_number ? is_digit(rest->ptr[len]) : is_of_name(rest->ptr[len])))
            len++;
        w.text = span_first(*rest, len);
        *rest = span_after(*rest, len);
    } while (span_among(w.text, "st nd rd th er de of") || (w.text.len && !is_alnum(w.text.ptr[0])));
    uint64_t number;
    w.is_month = (w.value = month_of(w.text));
    if (w.text.len <= 4 && span_to_number(w.text, &number))
        w.value = (unsigned)number;
    return w;
}

static bool is_year(const word *w)
{
    return w->value >= FIRST_YEAR && w->value <= LAST_YEAR;
}

/* After the day: "T09:30:00.000+0100" or " 09:30 UTC". */
static void add_time(span rest, buf *out)
{
    if (rest.len < 6 || (rest.ptr[0] != 'T' && rest.ptr[0] != ' ') || rest.ptr[3] != ':')
        return;
    span clock = span_first(span_after(rest, 1), rest.len >= 9 && rest.ptr[6] == ':' ? 8 : 5);
    rest = span_after(rest, 1 + clock.len);
    while (rest.len && (is_digit(rest.ptr[0]) || rest.ptr[0] == '.' || rest.ptr[0] == ' '))
        rest = span_after(rest, 1);
    size_t day_len = out->len;
    buf_printf(out, "T%.*s%s", SPAN_ARG(clock), clock.len == 5 ? ":00" : "");
    bool has_offset = rest.len >= 5 && (rest.ptr[0] == '+' || rest.ptr[0] == '-');
    if (has_offset)
        buf_printf(out, "%.3s:%.*s", rest.ptr,
                   SPAN_ARG(span_first(span_after(rest, rest.ptr[3] == ':' ? 4 : 3), 2)));
    else
        buf_add_char(out, 'Z');
    if (!(has_offset || span_among(span_first(rest, 3), "z utc gmt")) ||
        !parse_rfc3339(span_after(buf_span(out), day_len - 10), &(usec){0}))
        out->len = day_len;
}

/* Chinese, Japanese and Korean name the unit after each number. */
static bool has_units(const word *w)
{
    return span_among(span_trim(span_between(span_end(w[0].text), w[1].text.ptr)), "年 년") &&
           span_among(span_trim(span_between(span_end(w[1].text), w[2].text.ptr)), "月 월");
}

static bool add_date(const word *w, span rest, buf *out)
{
    bool is_numeric =
        !w[0].is_month && !w[1].is_month && w[1].before == w[2].before && strchr("-/.", w[1].before);
    bool is_day_first =
        w[1].is_month || (is_numeric && (w[1].before == '.' || w[0].value > 12 || w[0].value == w[1].value));
    bool is_month_first = w[0].is_month || (is_numeric && w[1].value > 12),
         is_year_first = is_year(&w[0]) && (is_numeric || w[1].is_month || has_units(w));
    if (!is_year_first && !(is_year(&w[2]) && (is_day_first || is_month_first)))
        return false;
    const word *day = &w[is_year_first ? 2 : !is_day_first], *month = &w[is_year_first || is_day_first];
    char text[40];
    snprintf(text, sizeof text, "%04u-%02u-%02u", w[is_year_first ? 0 : 2].value, month->value, day->value);
    usec time; /* February 30th comes back as a day in March. */
    if (day->is_month || !parse_rfc3339(span_of(text), &time) ||
        !span_begins(span_of(format_rfc3339(time).text), text))
        return false;
    buf_add_text(out, text);
    if (is_year_first)
        add_time(rest, out);
    return true;
}

const char *date_find(span text, buf *out)
{
    word w[3] = {0};
    do {
        memmove(w, w + 1, 2 * sizeof *w);
        w[2] = next_word(&text);
        if (w[0].value && w[1].value && w[2].value && add_date(w, text, out))
            return w[0].text.ptr;
    } while (w[2].text.len);
    return NULL;
}
