#include "parser/tags.h"

#include "parser/raw_text.h"
#include "parser/vector.h"

#define TAG_AS_NAME(id, name) {name, sizeof(name) - 1},
static const span known[TAG_COUNT] = {{"", 0}, KNOWN_TAGS(TAG_AS_NAME)};

static inline bool ends_name(char c)
{
    return c == '>' || c == '/' || is_space(c);
}

static const char *skip_spaces(const char *p, const char *end)
{
    while (p < end && is_space(*p))
        p++;
    return p;
}

/* Reads a value, from just after its "=". */
static const char *read_value(const char *p, const char *end, span *value)
{
    p = skip_spaces(p, end);
    if (p < end && (*p == '"' || *p == '\'')) {
        span rest = span_between(p + 1, end);
        *value = span_cut(&rest, *p);
        return rest.ptr;
    }
    const char *start = p;
    while (p < end && *p != '>' && !is_space(*p))
        p++;
    *value = span_between(start, p);
    return p;
}

/* At the end of the tag this gives false, with *rest at its ">". */
bool tag_attribute_next(span *rest, span *name, span *value)
{
    const char *p = rest->ptr, *end = span_end(*rest);
    while (p < end && (*p == '/' || is_space(*p)))
        p++;
    bool found = p < end && *p != '>';
    if (found) {
        const char *start = p++;
        while (p < end && *p != '=' && !ends_name(*p))
            p++;
        *name = span_between(start, p);
        *value = span_between(p, p);
        p = skip_spaces(p, end);
        if (p < end && *p == '=')
            p = read_value(p + 1, end, value);
    }
    *rest = span_between(p, end);
    return found;
}

span tag_attribute(const tag *t, const char *name)
{
    for (span rest = t->attributes, found, value; tag_attribute_next(&rest, &found, &value);)
        if (span_is(found, name))
            return value;
    return (span){0};
}

static const char *find_tag_end_slowly(const char *p, const char *end)
{
    span rest = span_between(p, end), name, value;
    while (tag_attribute_next(&rest, &name, &value))
        continue;
    return rest.ptr;
}

static bool may_open_value(const char *quote)
{
    return quote && (quote[-1] == '=' || (unsigned char)quote[-1] <= ' ');
}

/* Only a quoted value can hide a ">", and its opening quote would be the last of its kind before it. So
 * the attributes need reading only if such a quote follows an "=" or a space. */
ALWAYS_INLINE const char *find_tag_end(matcher *match, const char *p, const char *end)
{
    const char *stop = p, *last_single = NULL;
    while ((stop = vector_find(match, stop, end, '>', '\'', 0)) < end && *stop != '>')
        last_single = stop++;
    const char *last_double = stop[-1] == '"' ? stop - 1 : memrchr(p, '"', (size_t)(stop - p));
    return may_open_value(last_single) || may_open_value(last_double) ? find_tag_end_slowly(p, end) : stop;
}

ALWAYS_INLINE const char *find_name_end(matcher *match, const char *p, const char *end)
{
    p = vector_find(match, p, end, '>', '/', ' ' + 1);
    while (p < end && !ends_name(*p))
        p++;
    return p;
}

static bool is_foreign_root(span name)
{
    return span_is(name, "svg") || span_is(name, "math");
}

static bool in_foreign_content(const tag_scanner *s)
{
    return s->depth && is_foreign_root(s->open[s->depth - 1]);
}

static tag_kind kind_of(span name)
{
    for (tag_kind kind = TAG_A; kind < TAG_COUNT; kind++)
        if (known[kind].len == name.len && span_is(name, known[kind].ptr))
            return kind;
    return TAG_OTHER;
}

/* The next tag that may matter, start or end. A tag that the input cuts short is none. */
ALWAYS_INLINE bool step_with(matcher *match, tag_scanner *s, tag *out)
{
    const char *p = s->at, *end = s->end;
    const bool wants_ends = s->depth || s->every_end, wants_starts = s->depth || s->every_tag;
    for (const char *next = vector_find(match, p, end, '<', '<', 0); end - next >= 3;) {
        bool closes = next[1] == '/';
        const char *name = next + 1 + closes;
        if (!is_letter(*name)) {
            p = skip_non_tag(span_between(next + 1, end), in_foreign_content(s));
            next = vector_find(match, p, end, '<', '<', 0);
            continue;
        }
        /* This search need not wait for those within the tag, so the processor runs them side by side. */
        next = vector_find(match, next + 1, end, '<', '<', 0);
        const char *name_end = find_name_end(match, name, end);
        p = name_end < end && *name_end == '>' ? name_end : find_tag_end(match, name_end, end);
        if (p == end)
            break;
        size_t len = (size_t)(name_end - name);
        bool may_be_known = s->known_lengths[*name & 31] >> MIN(len, 15) & 1;
        if (closes ? wants_ends : wants_starts || may_be_known) {
            *out = (tag){.name = {name, len}, .attributes = span_between(name_end, p), .is_end = closes};
            s->at = p + 1;
            return true;
        }
        if (next < p)
            next = vector_find(match, p, end, '<', '<', 0);
    }
    s->at = end;
    return false;
}

static bool step_plain(tag_scanner *s, tag *out)
{
    return step_with(match_plain, s, out);
}

#if defined(__x86_64__)
static bool step_baseline(tag_scanner *s, tag *out)
{
    return step_with(match_sse2, s, out);
}

WITH_AVX2 static bool step_avx2(tag_scanner *s, tag *out)
{
    return step_with(match_avx2, s, out);
}

#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
#define STEP_FASTEST (HAS_AVX2 ? step_avx2 : step_baseline)
#define FASTEST_NAME (HAS_AVX2 ? "AVX2" : "SSE2")
#elif defined(__aarch64__)
static bool step_baseline(tag_scanner *s, tag *out)
{
    return step_with(match_neon, s, out);
}

#define STEP_FASTEST step_baseline
#define FASTEST_NAME "NEON"
#else
#define step_baseline step_plain
#define STEP_FASTEST step_plain
#define FASTEST_NAME "plain C"
#endif

const char *tags_instruction_set(void)
{
    return FASTEST_NAME;
}

void tags_start(tag_scanner *s, span html, scan_path path)
{
    *s = (tag_scanner){.at = html.len ? html.ptr : ""};
    s->end = s->at + html.len;
    s->step = path == SCAN_PLAIN ? step_plain : path == SCAN_BASELINE ? step_baseline : STEP_FASTEST;
    for (tag_kind kind = TAG_A; kind < TAG_COUNT; kind++)
        s->known_lengths[known[kind].ptr[0] & 31] |= (uint16_t)(1 << known[kind].len);
}

/* The "/" of <a href=x/> belongs to the value. */
bool tag_is_self_closing(const tag *t)
{
    if (!span_ends(t->attributes, "/"))
        return false;
    span rest = t->attributes, name, value = {0};
    while (tag_attribute_next(&rest, &name, &value))
        continue;
    return span_end(value) != span_end(t->attributes);
}

/* The standard lets these end an <svg> that was left open. */
static bool breaks_out(span name)
{
    return span_among(name,
                      "p div span li ul ol br b i img table h1 h2 h3 h4 h5 h6 big blockquote body center "
                      "code dd dl dt em embed head hr listing menu meta nobr pre ruby s small strong "
                      "strike sub sup tt u var");
}

/* A drawing has thousands of these, and none of them changes how its neighbours are read. */
static bool is_shape(span name)
{
    return span_is(name, "path") || span_is(name, "g") || span_is(name, "text") || span_is(name, "circle") ||
           span_is(name, "rect") || span_is(name, "polygon") || span_is(name, "line") || span_is(name, "use");
}

static void leave_foreign_content(tag_scanner *s)
{
    while (in_foreign_content(s))
        s->depth--;
}

static void close_element(tag_scanner *s, span name)
{
    for (unsigned depth = s->depth; depth; depth--) {
        char open[16];
        span_store(s->open[depth - 1], open, sizeof open);
        if (span_is(name, open)) {
            s->depth = depth - 1;
            return;
        }
    }
    /* Without a tree we cannot know that an HTML element is open around the <svg>, but it nearly always is.
     */
    if (breaks_out(name) || span_among(name, "button td th tr section header footer nav"))
        leave_foreign_content(s);
}

static void open_element(tag_scanner *s, tag *t)
{
    if (s->depth && is_shape(t->name)) {
        t->is_foreign = in_foreign_content(s);
        return;
    }
    if (s->depth && breaks_out(t->name))
        leave_foreign_content(s);
    t->is_foreign = in_foreign_content(s);
    bool nests = t->kind == TAG_SVG || t->kind == TAG_MATH;
    if (t->is_foreign && !nests)
        nests = span_among(t->name, span_is(s->open[s->depth - 1], "svg") ? "foreignobject desc title"
                                                                          : "mi mo mn ms mtext");
    if (nests && s->depth < MOST_FOREIGN_DEPTH && !tag_is_self_closing(t))
        s->open[s->depth++] = t->name;
    if (t->kind < TAG_IFRAME || t->is_foreign || s->knows_no_raw_text ||
        (s->is_xml && tag_is_self_closing(t)))
        return;
    span rest = span_between(s->at, s->end);
    t->content = t->kind == TAG_PLAINTEXT ? rest
                 : t->kind == TAG_SCRIPT  ? script_text(rest)
                                          : raw_text(rest, known[t->kind].ptr);
    s->at += t->content.len;
    /* Its end tag goes with it, and is not taken for that of an open foreign element with the same name. */
    if (s->at < s->end)
        s->at = find_tag_end_slowly(s->at + 2 + t->name.len, s->end);
    s->at += s->at < s->end;
}

bool tags_next(tag_scanner *s, tag *out)
{
    while (s->step(s, out)) {
        if (out->is_end) {
            if (s->depth && !is_shape(out->name))
                close_element(s, out->name);
            if (s->every_end)
                return true;
            continue;
        }
        out->kind = kind_of(out->name);
        if (out->kind != TAG_A || s->depth)
            open_element(s, out);
        if (out->kind != TAG_OTHER || s->every_tag)
            return true;
    }
    return false;
}
