#include "parser/shells.h"

#include "parser/html_charset.h"

#define LITTLE_TEXT_AROUND_MOUNT 1000
#define MOST_LINKS_OF_SHELL 60 /* With more it is an index, whose links are its content. */

#define MOUNTS "root app __next __nuxt ___gatsby svelte react-root app-root main-app q-app"

typedef struct {
    page_measure measure;
    unsigned furniture; /* How many such elements are open. */
    size_t own_links;   /* Outside them. */
    size_t fallback;    /* Text within <noscript>. */
    bool in_link, in_noscript, at_mount;
} survey;

static size_t count_shown(span text)
{
    size_t count = 0;
    for (size_t comment; text.len; text = span_after(text, span_search(text, "-->") + strlen("-->"))) {
        comment = span_index(text, '<');
        for (size_t i = 0; i < comment; i++)
            count += !is_space(text.ptr[i]);
        text = span_after(text, comment);
    }
    return count;
}

static bool is_code(const tag *script)
{
    span type = span_trim(tag_attribute(script, "type"));
    return !type.len || !(span_ends(type, "json") || span_ends(type, "/plain"));
}

static bool is_mount(const tag *t)
{
    span id = t->attributes.len && span_is(t->name, "div") ? tag_attribute(t, "id") : SPAN("");
    return span_is(t->name, "main") || span_is(t->name, "app-root") || (id.len && span_among(id, MOUNTS));
}

static bool is_furniture(span name)
{
    static const char *const names[] = {"nav", "header", "footer", "noscript", "template", "select", "svg"};
    for (size_t i = 0; name.len >= 3 && i < COUNT_OF(names); i++)
        if (span_is(name, names[i]))
            return true;
    return false;
}

static void note_tag(survey *s, const tag *t)
{
    s->measure.has_empty_mount |= s->at_mount && t->is_end;
    s->at_mount = !t->is_end && is_mount(t);
    if (span_is(t->name, "a")) {
        s->in_link = !t->is_end;
        s->measure.links += !t->is_end;
        s->own_links += !t->is_end && !s->furniture;
    } else if (t->kind == TAG_SCRIPT) {
        s->measure.has_script |= !t->is_end && is_code(t);
    } else if (is_furniture(t->name) && !tag_is_self_closing(t)) {
        s->in_noscript = span_is(t->name, "noscript") ? !t->is_end : s->in_noscript;
        s->furniture = t->is_end ? s->furniture - (s->furniture > 0) : s->furniture + 1;
    }
}

/* It stops at enough text, which may be more once it has found an empty mount. */
static survey survey_page(const document *doc, size_t enough, size_t enough_around_mount)
{
    survey s = {0};
    html_source source;
    html_source_open(&source, doc);
    source.scanner.every_tag = source.scanner.every_end = true;
    const char *from = source.scanner.at;
    for (tag t; s.measure.text < enough && tags_next(&source.scanner, &t); from = source.scanner.at) {
        span text = span_between(from, t.name.ptr - 1 - t.is_end);
        size_t shown = s.furniture || s.in_link ? 0 : count_shown(text);
        s.fallback += s.in_noscript ? count_shown(text) : 0;
        s.measure.text += shown;
        s.at_mount &= !shown;
        note_tag(&s, &t);
        enough = s.measure.has_empty_mount ? enough_around_mount : enough;
    }
    s.measure.text += s.measure.text < enough ? count_shown(span_between(from, source.scanner.end)) : 0;
    html_source_close(&source);
    return s;
}

page_measure measure_page(const document *doc, size_t enough)
{
    return survey_page(doc, enough, enough).measure;
}

bool looks_like_shell(const document *doc)
{
    survey s = survey_page(doc, LITTLE_TEXT, LITTLE_TEXT_AROUND_MOUNT);
    return s.measure.has_script && s.fallback < LITTLE_TEXT_AROUND_MOUNT &&
           (s.measure.has_empty_mount ? s.measure.text < LITTLE_TEXT_AROUND_MOUNT
                                      : s.measure.text < LITTLE_TEXT && s.own_links <= MOST_LINKS_OF_SHELL);
}
