#include "export/index_keys.h"

#include "base/headers.h"
#include "base/json.h"

#define MOST_POST_QUERY_BYTES (4 * KIB)

static void add_form_text(span text, buf *out)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (is_alnum(c) || (c && strchr("*-._ ", c)))
            buf_add_char(out, (char)(c == ' ' ? '+' : c));
        else
            buf_add_percent(out, (unsigned char)c);
    }
}

/* Each value goes by the name of its nearest member. A name that comes again gets a number. */
/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth. */
static void add_json_pairs(json_t *value, const char *name, json_t *counts, buf *out)
{
    const char *member;
    size_t i;
    json_t *inner;
    json_object_foreach (value, member, inner)
        add_json_pairs(inner, member, counts, out);
    json_array_foreach (value, i, inner)
        add_json_pairs(inner, name, counts, out);
    if (json_is_object(value) || json_is_array(value))
        return;
    buf text = {0};
    long long count = json_get_int(counts, name) + 1;
    json_put_int(counts, name, count);
    buf_add_text(out, out->len ? "&" : "");
    add_form_text(span_of(name), out);
    if (count > 1)
        buf_printf(out, ".%lld_", count);
    buf_add_char(out, '=');
    if (!json_is_string(value))
        json_write(value, &text);
    add_form_text(json_is_string(value) ? json_span(value) : buf_span(&text), out);
    buf_free(&text);
}

void index_add_post_query(const fetch_record *r, buf *out)
{
    span type = media_type_of(headers_get(r->request, "content-type"));
    json_t *value = span_among(type, "application/json text/plain") ? json_read(r->upload) : NULL,
           *counts = json_object();
    if (value) {
        add_json_pairs(value, "", counts, out);
    } else if (span_is(type, "application/x-www-form-urlencoded")) {
        buf_add(out, r->upload);
    } else {
        buf_add_text(out, "__wb_post_data=");
        buf_add_base64(out, r->upload);
    }
    out->len = MIN(out->len, MOST_POST_QUERY_BYTES);
    json_decref(value);
    json_decref(counts);
}

/* Every escape is undone, however deep, and only what cannot stand in a line is escaped again. */
static void respell(span text, buf *out)
{
    buf plain = {0}, plainer = {0};
    buf_add(&plainer, text);
    do {
        buf_swap(&plain, &plainer);
        plainer.len = 0;
        buf_add_percent_decoded(&plainer, buf_span(&plain));
    } while (plainer.len < plain.len);
    plain.len = out->len = 0;
    BUF_EACH (plainer, const unsigned char, c) {
        if (*c <= ' ' || *c >= 0x7f || *c == '#' || *c == '%')
            buf_add_percent(&plain, *c);
        else
            buf_add_char(&plain, (char)*c);
    }
    buf_add_lower(out, buf_span(&plain));
    buf_free(&plain);
    buf_free(&plainer);
}

static void add_host(const url *u, buf *out)
{
    span name = span_first(u->host, u->host.len - span_ends(u->host, ".")), rest = name,
         first = span_cut(&rest, '.');
    if (rest.len && span_begins(first, "www") && (first.len == 3 || span_is_digits(span_after(first, 3))))
        name = rest;
    if (span_begins(name, "["))
        name = span_after(span_first(name, name.len - 1), 1);
    while (name.len) {
        span label = span_after_last(name, '.');
        buf_add(out, label);
        name.len -= MIN(name.len, label.len + 1);
        buf_add_text(out, name.len ? "," : "");
    }
    buf_add(out, span_between(span_end(u->host), span_end(u->origin)));
    buf_add_char(out, ')');
}

static void add_path(span path, buf *out)
{
    size_t root = out->len;
    while (path.len) {
        span segment = span_cut(&path, '/');
        if (span_is(segment, "..") && out->len > root)
            out->len -= span_after_last(buf_span(out), '/').len + 1;
        else if (segment.len && !span_is(segment, "."))
            buf_printf(out, "/%.*s", SPAN_ARG(segment));
    }
    buf_add_text(out, out->len > root ? "" : "/");
}

static bool is_session(span pair)
{
    span name = span_cut(&pair, '=');
    for (size_t i = 0; i < pair.len; i++)
        if (!is_alnum(pair.ptr[i]))
            return false;
    return (pair.len == 32 && (span_ends(name, "sid") || span_ends(name, "jsessionid"))) ||
           (pair.len == 24 && name.len == 20 && span_begins(name, "aspsessionid"));
}

static int compare_spans(span a, span b)
{
    int order = memcmp(a.ptr, b.ptr, MIN(a.len, b.len));
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static int compare_pairs(const void *left, const void *right)
{
    span a = *(const span *)left, b = *(const span *)right;
    int order = compare_spans(span_first(a, span_index(a, '=')), span_first(b, span_index(b, '=')));
    return order ? order : compare_spans(a, b);
}

/* A session's id goes, but the "&" before it stays. */
static void add_query(span query, buf *out)
{
    buf pairs = {0};
    for (bool is_last = !query.len; !is_last;) {
        is_last = !span_has(query, '&');
        span pair = span_cut(&query, '&');
        bool goes = is_session(pair);
        pair.len = goes ? 0 : pair.len;
        if (!goes || (is_last && pairs.len))
            BUF_PUSH(&pairs, pair);
    }
    if (pairs.len)
        qsort(pairs.ptr, BUF_COUNT(pairs, span), sizeof(span), compare_pairs);
    BUF_EACH (pairs, const span, pair)
        buf_printf(out, "%c%.*s", (const char *)pair == pairs.ptr ? '?' : '&', SPAN_ARG(*pair));
    buf_free(&pairs);
}

void index_add_key(const url *u, span post_query, buf *out)
{
    buf query = {0}, text = {0};
    add_host(u, out);
    respell(u->path, &text);
    add_path(buf_span(&text), out);
    buf_add(&query, span_after(u->query, 1));
    if (is_post(u))
        buf_printf(&query, "%s__wb_method=post&%.*s", query.len ? "&" : "", SPAN_ARG(post_query));
    respell(buf_span(&query), &text);
    add_query(buf_span(&text), out);
    buf_free(&query);
    buf_free(&text);
}
