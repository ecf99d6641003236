#include "url/shape.h"

#include "base/digest.h"

#define MOST_SEGMENTS 100
#define MOST_PAIRS 64
/* A single segment gets more rope than a run: /a/a/a/ is how some sites spread their files. */
#define RUN_REPEATS 3
#define SEGMENT_REPEATS 4
#define NUMBER_REPEATS 8
#define MOST_EARLIER_SEGMENTS 7
#define PAIR_REPEATS 3
#define NAME_REPEATS 12
#define NESTED_REPEATS 2

/* The web's own archives begin in the 1990s, and few events are planned more than three years ahead. */
#define FIRST_YEAR 1990
#define FIRST_YEAR_OF_PRINT 1750
#define YEARS_AHEAD 3
#define LONGEST_STEP_YEARS 10
#define MOST_YEARS_IN_A_MENU 100

bool query_next(span *rest, span *name, span *value)
{
    if (span_starts(*rest, SPAN("?")))
        *rest = span_after(*rest, 1);
    while (rest->len) {
        *value = span_cut(rest, '&');
        if (value->len) {
            *name = span_cut(value, '=');
            return true;
        }
    }
    return false;
}

static bool ends_in_repeating_run(const span *segments, size_t count)
{
    for (size_t period = 1; period * RUN_REPEATS <= count; period++) {
        size_t same = 0;
        bool numbers = true;
        while (same + period < count &&
               span_equal(segments[count - 1 - same], segments[count - 1 - same - period]))
            numbers &= span_is_digits(segments[count - 1 - same++]);
        size_t allowed = numbers ? NUMBER_REPEATS : period == 1 ? SEGMENT_REPEATS : RUN_REPEATS;
        if (same + period >= period * allowed)
            return true;
    }
    return false;
}

static bool is_among(span segment, const span *earlier, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_equal(earlier[i], segment))
            return true;
    return false;
}

path_shape shape_of_path(const url *u)
{
    span segments[MOST_SEGMENTS];
    size_t count = 0;
    path_shape shape = {0};
    for (span rest = span_after(u->path, 1); rest.len && !shape.endless;) {
        span segment = span_cut(&rest, '/');
        if (count == MOST_SEGMENTS)
            return (path_shape){.endless = true};
        bool repeated = is_among(segment, segments, count);
        segments[count++] = segment;
        shape.repeats += repeated && !span_is_digits(segment);
        shape.endless =
            repeated && (shape.repeats > MOST_EARLIER_SEGMENTS || ends_in_repeating_run(segments, count));
    }
    return shape;
}

/* How often "name=" stands in the value, with its "=" escaped any number of times. */
static unsigned nested_count(span name, span value)
{
    unsigned count = 0;
    for (const char *at; name.len && value.len && (at = memmem(value.ptr, value.len, name.ptr, name.len));) {
        value = span_between(at + name.len, span_end(value));
        span escaped = span_after(value, 1);
        while (span_begins(escaped, "25"))
            escaped = span_after(escaped, 2);
        count += span_begins(value, "=") || (span_begins(value, "%") && span_begins(escaped, "3d"));
    }
    return count;
}

bool shape_query_is_endless(const url *u)
{
    span names[MOST_PAIRS], values[MOST_PAIRS], name, value;
    size_t count = 0;
    for (span rest = u->query; query_next(&rest, &name, &value); count++) {
        unsigned same_name = 1, same_pair = 1;
        for (size_t i = 0; i < count; i++) {
            same_name += span_equal(names[i], name);
            same_pair += span_equal(names[i], name) && span_equal(values[i], value);
        }
        if (count == MOST_PAIRS || same_pair >= PAIR_REPEATS || same_name >= NAME_REPEATS ||
            nested_count(name, value) >= NESTED_REPEATS || span_begins(name, "amp;amp;") ||
            span_begins(name, "amp%3Bamp%3B"))
            return true;
        names[count] = name;
        values[count] = value;
    }
    return false;
}

static span digits_at(span s)
{
    size_t len = 0;
    while (len < s.len && is_digit(s.ptr[len]))
        len++;
    return span_first(s, len);
}

static int number_of(span digits)
{
    uint64_t number = 0;
    span_to_number(span_first(digits, 4), &number);
    return (int)number;
}

static bool is_month(span digits)
{
    return digits.len <= 2 && number_of(digits) >= 1 && number_of(digits) <= 12;
}

static bool holds_any(span text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_search(text, words[i]) < text.len)
            return true;
    return false;
}

/* Not "archive": many a blog's leads to the month before for ever. */
static bool speaks_of_print(span text)
{
    static const char *const words[] = {"issue", "edition", "magazin", "newspaper", "census", "statisti"};
    return holds_any(text, words, COUNT_OF(words));
}

static bool speaks_of_dates(span text)
{
    static const char *const words[] = {
        "calendar", "kalend", "calendr", "agenda", "event", "schedule", "date",
        "month",    "week",   "day=",    "/day/",  "year",  "/cal/",    "/cal?"};
    return holds_any(text, words, COUNT_OF(words));
}

static span parameter_before(span before)
{
    return span_ends(before, "=")
               ? span_after_last(span_after_last(span_first(before, before.len - 1), '?'), '&')
               : SPAN("");
}

static bool is_year_alone(span text, span before)
{
    span name = parameter_before(before);
    if (name.len)
        return span_ends(name, "year") || span_among(name, "yr yy yyyy jahr") ||
               (span_is(name, "y") && (span_search(text, "m=") < text.len || speaks_of_dates(text)));
    return span_ends(before, "/year/") || span_ends(before, "calendar/") || span_ends(before, "/cal/");
}

static int year_in_digits(span text, span digits)
{
    span before = span_between(text.ptr, digits.ptr), after = span_between(span_end(digits), span_end(text));
    if (digits.len == 4) {
        bool parted = after.len && (after.ptr[0] == '-' || after.ptr[0] == '/' || after.ptr[0] == '_');
        span month = parted ? digits_at(span_after(after, 1)) : SPAN("");
        bool is_date = (is_month(month) && (month.len == 2 || speaks_of_dates(text))) ||
                       span_begins(after, "-W") || is_year_alone(text, before);
        return is_date ? number_of(digits) : 0;
    }
    /* Packed dates and Unix times look like any id, so their own parameter or folder must name them. */
    span name = parameter_before(before);
    bool named = name.len ? speaks_of_dates(name) ||
                                (span_among(name, "d m ym day t ts time start") && speaks_of_dates(text))
                          : span_ends(before, "calendar/") || span_ends(before, "/day/") ||
                                span_ends(before, "/month/");
    if (named && (digits.len == 6 || digits.len == 8) && is_month(span_first(span_after(digits, 4), 2)))
        return number_of(digits);
    uint64_t seconds;
    if (named && (digits.len == 9 || digits.len == 10) && span_to_number(digits, &seconds))
        return clock_year((usec)seconds * SECOND);
    return 0;
}

int shape_year(const url *u)
{
    int year = 0;
    for (size_t at = 0; at < u->target.len; at++) {
        span digits = digits_at(span_after(u->target, at));
        int found = digits.len >= 4 ? year_in_digits(u->target, digits) : 0;
        if (found >= 1000 && found < 3000)
            year = found; /* The last one, since a calendar may hang from a dated page. */
        at += digits.len;
    }
    return year;
}

bool shape_leaves_the_present(const url *from, const url *to, usec wall)
{
    int year = shape_year(to), last = clock_year(wall) + YEARS_AHEAD;
    if (!year || (year <= last &&
                  (year >= FIRST_YEAR || (year >= FIRST_YEAR_OF_PRINT && speaks_of_print(to->target)))))
        return false;
    int was = shape_year(from), step = year < FIRST_YEAR ? was - year : year - was;
    /* So far ahead, and with no word of dates, they are numbers of parts. */
    bool is_number = was > last + MOST_YEARS_IN_A_MENU && !speaks_of_dates(to->target);
    return was && step > 0 && step <= LONGEST_STEP_YEARS && !is_number;
}

bool shape_is_paging(span name)
{
    return span_among(name,
                      "page p pg paged pagenum page_no pageno offset start from skip after before cursor");
}

uint64_t shape_pattern(const url *u)
{
    uint64_t hash = hash_of(u->origin, 0);
    for (span rest = u->path; rest.len;) {
        size_t len = 0;
        while (len < rest.len && !is_digit(rest.ptr[len]))
            len++;
        hash = hash_of(span_first(rest, len), hash);
        rest = span_after(rest, len + digits_at(span_after(rest, len)).len);
    }
    span name, value;
    for (span rest = u->query; query_next(&rest, &name, &value);)
        hash = hash_of(name, hash + 1);
    return hash;
}

void shape_describe(const url *u, buf *out)
{
    buf_add(out, u->origin);
    for (size_t at = 0, digits; at < u->path.len; at += MAX(digits, 1)) {
        digits = digits_at(span_after(u->path, at)).len;
        buf_add_char(out, digits ? 'N' : u->path.ptr[at]);
    }
    const char *separator = "?";
    for (span rest = u->query, name, value; query_next(&rest, &name, &value); separator = "&")
        buf_printf(out, "%s%.*s=%s", separator, SPAN_ARG(name), span_is_digits(value) ? "N" : "*");
}
