#include "robots/robots.h"

#include "base/charset.h"
#include "base/option.h"

/* Pieces of a rule set's text, by offset, because the text moves as it grows. */
typedef struct {
    uint32_t pattern, pattern_len, source, source_len, line;
    bool allow;
} rule;

typedef struct {
    buf rules, text, signal;
    usec delay;
} rule_set;

struct robots {
    rule_set set;
    buf sitemaps;
};

typedef enum { KEY_OTHER, KEY_AGENT, KEY_ALLOW, KEY_DISALLOW, KEY_DELAY, KEY_SITEMAP, KEY_SIGNAL } key;
enum { OURS, EVERYONE, AUDIENCES };

typedef struct {
    const char *token;
    rule_set sets[AUDIENCES];
    bool addressed[AUDIENCES]; /* By the present group. */
    bool we_are_named, group_has_rules;
    buf sitemaps;
} parser;

static bool is_unreserved(char c)
{
    return is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

/* Gives rules and URLs one spelling (RFC 9309, 2.2.2). Only in a pattern do * and a final $ stay bare. */
static void add_normal(buf *out, span text, bool is_pattern)
{
    for (size_t i = 0; i < text.len; i++) {
        int value = percent_value(span_after(text, i));
        bool escaped = value >= 0;
        char c = escaped ? (char)value : text.ptr[i];
        i += escaped ? 2 : 0;
        bool bare = is_unreserved(c) || (!escaped && c && strchr("/?:@!&()+,;=%", c)) ||
                    (is_pattern && !escaped && (c == '*' || (c == '$' && i + 1 == text.len)));
        if (bare)
            buf_add_char(out, c);
        else
            buf_add_percent(out, (unsigned char)c);
    }
}

/* Owners misspell, and a crawler that honours what they meant is the more polite. */
static key key_of(span name)
{
    if (span_among(name, "user-agent useragent useg-agent user_agent") || span_is(name, "user agent"))
        return KEY_AGENT;
    if (span_among(name, "disallow dissallow dissalow disalow diasllow disallaw desallow"))
        return KEY_DISALLOW;
    if (span_among(name, "crawl-delay crawldelay crawl_delay") || span_is(name, "crawl delay"))
        return KEY_DELAY;
    if (span_among(name, "sitemap site-map"))
        return KEY_SITEMAP;
    return span_is(name, "allow") ? KEY_ALLOW : span_is(name, "content-signal") ? KEY_SIGNAL : KEY_OTHER;
}

static size_t first_space(span s)
{
    return MIN(span_index(s, ' '), span_index(s, '\t'));
}

/* The colon may be missing if the line has just two words. */
static key split_line(span line, span *value)
{
    size_t colon = span_index(line, ':'), space = first_space(line);
    *value = span_trim(span_after(line, colon + 1));
    key k = colon < line.len ? key_of(span_trim(span_first(line, colon))) : KEY_OTHER;
    if (k != KEY_OTHER)
        return k;
    *value = span_trim(span_after(line, space));
    return value->len && first_space(*value) == value->len ? key_of(span_first(line, space)) : KEY_OTHER;
}

static void read_agent(parser *p, span value)
{
    if (p->group_has_rules)
        p->group_has_rules = p->addressed[OURS] = p->addressed[EVERYONE] = false;
    size_t len = 0;
    while (len < value.len && (is_alnum(value.ptr[len]) || value.ptr[len] == '-' || value.ptr[len] == '_'))
        len++;
    if (span_is(span_first(value, len), p->token))
        p->we_are_named = p->addressed[OURS] = true;
    else if (span_is(span_first(value, first_space(value)), "*"))
        p->addressed[EVERYONE] = true;
}

static void add_rule(rule_set *set, bool allow, span value, span source, unsigned line)
{
    rule r = {
        .pattern = (uint32_t)set->text.len, .source_len = (uint32_t)source.len, .line = line, .allow = allow};
    add_normal(&set->text, value, true);
    r.source = (uint32_t)set->text.len;
    r.pattern_len = r.source - r.pattern;
    buf_add(&set->text, source);
    BUF_PUSH(&set->rules, r);
}

static void read_delay(rule_set *set, span value)
{
    char number[24];
    span_store(span_first(value, first_space(value)), number, sizeof number);
    char *comma = strchr(number, ',');
    if (comma)
        *comma = '.';
    usec delay;
    if (parse_duration(span_of(number), &delay))
        set->delay = MAX(set->delay, MIN(delay, YEAR));
}

static void read_line(parser *p, span line, unsigned number)
{
    line = span_trim(span_first(line, span_index(line, '#')));
    span value;
    key k = split_line(line, &value);
    if (k == KEY_AGENT)
        read_agent(p, value);
    if (k == KEY_SITEMAP && value.len)
        buf_printf(&p->sitemaps, "%.*s\n", SPAN_ARG(value));
    p->group_has_rules |= k == KEY_ALLOW || k == KEY_DISALLOW;
    for (int audience = 0; audience < AUDIENCES && value.len; audience++) {
        rule_set *set = &p->sets[audience];
        if (!p->addressed[audience])
            continue;
        if (k == KEY_ALLOW || k == KEY_DISALLOW)
            add_rule(set, k == KEY_ALLOW, value, line, number);
        else if (k == KEY_DELAY)
            read_delay(set, value);
        else if (k == KEY_SIGNAL)
            buf_printf(&set->signal, "%.*s\n", SPAN_ARG(value));
    }
}

static void free_set(rule_set *set)
{
    buf_free(&set->rules);
    buf_free(&set->text);
    buf_free(&set->signal);
}

/* Half a line could be a different rule, so a file that is too long ends at a line's end. */
static span readable_part(span file)
{
    if (file.len < ROBOTS_MOST_BYTES)
        return file;
    file.len = ROBOTS_MOST_BYTES;
    while (file.len && file.ptr[file.len - 1] != '\n' && file.ptr[file.len - 1] != '\r')
        file.len--;
    return file;
}

robots *robots_parse(span file, const char *token)
{
    file = readable_part(file);
    buf decoded = {0};
    const charset *encoding = charset_take_bom(&file);
    if (encoding && encoding != CHARSET_UTF8) {
        charset_decode(encoding, file, &decoded);
        file = buf_span(&decoded);
    }
    parser p = {.token = token};
    for (unsigned number = 1; file.len; number++)
        read_line(&p, span_line(&file), number);
    buf_free(&decoded);

    robots *r = mem_zeroed(sizeof *r);
    *r = (robots){p.sets[p.we_are_named ? OURS : EVERYONE], p.sitemaps};
    free_set(&p.sets[p.we_are_named ? EVERYONE : OURS]);
    return r;
}

void robots_free(robots *r)
{
    if (!r)
        return;
    free_set(&r->set);
    buf_free(&r->sitemaps);
    free(r);
}

/* Taking the earliest match of each piece between stars never loses a match, so nothing backtracks. */
static bool matches(span pattern, span target)
{
    bool anchored = pattern.ptr[pattern.len - 1] == '$';
    pattern.len -= anchored;
    span head = span_first(pattern, span_index(pattern, '*'));
    if (!span_starts(target, head))
        return false;
    target = span_after(target, head.len);
    if (head.len == pattern.len)
        return !anchored || !target.len;
    if (anchored) {
        span tail = span_after_last(pattern, '*');
        if (tail.len > target.len || !span_equal(span_after(target, target.len - tail.len), tail))
            return false;
        target.len -= tail.len;
        pattern.len -= tail.len;
    }
    for (pattern = span_after(pattern, head.len); pattern.len;) {
        span piece = span_cut(&pattern, '*');
        const char *at = memmem(target.ptr, target.len, piece.ptr, piece.len);
        if (!at)
            return false;
        target = span_between(at + piece.len, span_end(target));
    }
    return true;
}

bool robots_pattern_matches(span pattern, span target)
{
    buf normal_pattern = {0}, normal_target = {0};
    add_normal(&normal_pattern, pattern, true);
    add_normal(&normal_target, target, false);
    bool result = pattern.len && matches(buf_span(&normal_pattern), buf_span(&normal_target));
    buf_free(&normal_pattern);
    buf_free(&normal_target);
    return result;
}

robots_verdict robots_check(const robots *r, span target)
{
    if (!r->set.rules.len || span_equal(target, SPAN("/robots.txt")))
        return (robots_verdict){.allowed = true};
    buf normal = {0};
    add_normal(&normal, target, false);
    const rule *best = NULL;
    BUF_EACH (r->set.rules, const rule, next) {
        bool would_win = !best || next->pattern_len > best->pattern_len ||
                         (next->pattern_len == best->pattern_len && next->allow && !best->allow);
        if (would_win &&
            matches((span){r->set.text.ptr + next->pattern, next->pattern_len}, buf_span(&normal)))
            best = next;
    }
    buf_free(&normal);
    if (!best)
        return (robots_verdict){.allowed = true};
    return (robots_verdict){best->allow, best->line, {r->set.text.ptr + best->source, best->source_len}};
}

usec robots_crawl_delay(const robots *r)
{
    return r->set.delay;
}

span robots_sitemaps(const robots *r)
{
    return buf_span(&r->sitemaps);
}

span robots_content_signal(const robots *r)
{
    return buf_span(&r->set.signal);
}

size_t robots_memory(const robots *r)
{
    return r ? sizeof *r + r->set.rules.cap + r->set.text.cap + r->set.signal.cap + r->sitemaps.cap : 0;
}
