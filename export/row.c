#include "export/row.h"

#include "base/headers.h"
#include "extract/picks.h"
#include "parser/content_types.h"

void row_free(row *r)
{
    facts_free(&r->facts);
    extraction_free(&r->extraction);
    buf_free(&r->body);
    buf_free(&r->rendered);
    buf_free(&r->original);
    buf_free(&r->near_original);
    buf_free(&r->output);
    buf_free(&r->note);
}

#define SPAN_FIELD(name, value)                                                                              \
    static json_t *get_##name(const row *r)                                                                  \
    {                                                                                                        \
        return json_text_or_null(value);                                                                     \
    }

SPAN_FIELD(url, r->entry.record.url)
SPAN_FIELD(content_type, r->entry.record.media_type)
SPAN_FIELD(duplicate_of, r->entry.original)
SPAN_FIELD(near_duplicate_of, buf_span(&r->near_original))
SPAN_FIELD(found_on, r->entry.source)
SPAN_FIELD(redirect, r->entry.record.location)
SPAN_FIELD(error, span_of(failure_name(r->entry.record.failure)))
SPAN_FIELD(detail, r->entry.record.detail)
SPAN_FIELD(change, span_of(change_name(r->entry.record.change)))
SPAN_FIELD(reason, r->entry.reason)
SPAN_FIELD(address, r->entry.record.address)
SPAN_FIELD(protocol, r->entry.record.protocol)
SPAN_FIELD(title, buf_span(&r->facts.title))
SPAN_FIELD(description, buf_span(&r->facts.description))
SPAN_FIELD(language, buf_span(&r->facts.language))
SPAN_FIELD(canonical, buf_span(&r->facts.canonical))
SPAN_FIELD(tdm_policy, buf_span(&r->facts.tdm_policy))
SPAN_FIELD(headline, buf_span(&r->extraction.parts[PART_HEADLINE]))
SPAN_FIELD(author, buf_span(&r->extraction.parts[PART_AUTHOR]))
SPAN_FIELD(published, buf_span(&r->extraction.parts[PART_PUBLISHED]))
SPAN_FIELD(text_error, buf_span(&r->extraction.problem))

static json_t *get_status(const row *r)
{
    return r->entry.record.status ? json_integer(r->entry.record.status) : json_null();
}

static json_t *get_fetched_at(const row *r)
{
    return json_time_or_null(r->entry.record.fetched_at);
}

json_t *json_of_sha256(const sha256 *digest)
{
    buf hex = {0};
    buf_add_hex(&hex, sha256_span(digest));
    json_t *value = json_text(buf_span(&hex));
    buf_free(&hex);
    return value;
}

static json_t *get_sha256(const row *r)
{
    return r->entry.record.has_body ? json_of_sha256(&r->entry.record.sha256) : json_null();
}

static json_t *get_items(const row *r)
{
    json_t *items = json_read(buf_span(&r->extraction.parts[PART_ITEMS]));
    return items ? items : json_array();
}

static json_t *get_size(const row *r)
{
    return r->entry.record.has_body ? json_integer((json_int_t)r->entry.record.size) : json_null();
}

static json_t *get_cursor(const row *r)
{
    return json_integer((json_int_t)r->entry.cursor);
}

static json_t *get_bad_certificate(const row *r)
{
    return json_boolean(r->entry.record.marks & MARK_UNVERIFIED);
}

static json_t *get_rendered(const row *r)
{
    return json_boolean(r->entry.record.rendered.size);
}

static json_t *get_depth(const row *r)
{
    return json_integer(r->entry.record.discovery.depth);
}

static json_t *get_seconds(const row *r)
{
    return json_seconds(r->entry.record.took);
}

static json_t *part_of(const row *r, part which)
{
    bool has_text =
        r->entry.record.has_body && content_type_of(&r->document)->text && !r->extraction.problem.len;
    return has_text ? json_text(buf_span(&r->extraction.parts[which])) : json_null();
}

static json_t *get_text(const row *r)
{
    return part_of(r, PART_TEXT);
}

static json_t *get_markdown(const row *r)
{
    return part_of(r, PART_MARKDOWN);
}

static json_t *get_html(const row *r)
{
    if (!fetch_keeps_body(&r->entry.record) || r->entry.is_too_large || !document_is_html(&r->document))
        return json_null();
    buf html = {0};
    document_decode(&r->document, &html);
    json_t *value = json_stringn_nocheck(buf_span(&html).ptr, html.len);
    buf_free(&html);
    return value;
}

static json_t *get_headers(const row *r)
{
    json_t *headers = json_object();
    buf text = {0};
    for (span rest = r->entry.record.response, name, value; headers_next(&rest, &name, &value);
         text.len = 0) {
        if (!span_is_ascii(name) || span_has(name, '\0'))
            continue;
        buf_add_lower(&text, name);
        buf_add_char(&text, '\0');
        span earlier = json_span(json_object_get(headers, text.ptr));
        buf_add(&text, earlier);
        buf_add_text(&text, earlier.len ? ", " : "");
        charset_decode(is_utf8(value) ? CHARSET_UTF8 : CHARSET_LATIN, value, &text);
        json_put(headers, text.ptr, json_text(span_after(buf_span(&text), name.len + 1)));
    }
    buf_free(&text);
    return headers;
}

static json_t *get_links(const row *r)
{
    json_t *links = json_array();
    for (wire in = {buf_span(&r->extraction.parts[PART_LINKS]), false}; wire_more(&in);) {
        json_t *link = json_object();
        json_put(link, "url", json_text(wire_get_span(&in)));
        json_put(link, "text", json_text(wire_get_span(&in)));
        json_array_append_new(links, link);
    }
    return links;
}

static json_t *get_json_ld(const row *r)
{
    json_t *blocks = json_array();
    for (wire in = {buf_span(&r->facts.json_ld), false}; wire_more(&in);) {
        span text = wire_get_span(&in);
        json_t *block = json_read(text); /* One that is not JSON is given as its text. */
        json_array_append_new(blocks, block ? block : json_text(span_trim(text)));
    }
    return blocks;
}

static json_t *get_wishes(const row *r)
{
    json_t *list = json_array();
    for (unsigned wish = 0; wish < WISH_COUNT; wish++)
        if (r->wishes >> wish & 1)
            json_array_append_new(list, json_string(wish_name(wish)));
    return list;
}

#define FIELD(name, needs, help) {#name, needs, get_##name, help}

const field FIELDS[] = {
    FIELD(url, 0, "The URL that was asked for"),
    FIELD(status, 0, "The HTTP status, or null if no reply came"),
    FIELD(fetched_at, 0, "When, in RFC 3339"),
    FIELD(content_type, 0, "The media type, without parameters"),
    FIELD(sha256, 0, "Of the decoded body"),
    FIELD(size, 0, "Of the decoded body, in bytes"),
    FIELD(duplicate_of, 0, "The URL that first gave the same body"),
    FIELD(near_duplicate_of, 0, "With --near-duplicates mark: an earlier URL with nearly the same text"),
    FIELD(title, NEED_FACTS, "The page's title"),
    FIELD(headline, NEED_BYLINE, "Its own heading, without the site's name"),
    FIELD(author, NEED_BYLINE, "Who wrote it"),
    FIELD(published, NEED_BYLINE, "When it was published, in RFC 3339 or as a date"),
    FIELD(text, NEED_TEXT, "Its plain text"),
    FIELD(text_error, NEED_TEXT, "Why it has no text, if it should have had"),
    FIELD(markdown, NEED_MARKDOWN, "It as Markdown, with absolute links"),
    FIELD(html, NEED_BODY, "Its source, as UTF-8"),
    FIELD(rendered, 0, "Whether its text, links and html are what a browser made of it (see crawl --render)"),
    FIELD(links, NEED_ANCHORS, "Its links, each with url and text"),
    FIELD(description, NEED_FACTS, "From <meta name=description>"),
    FIELD(language, NEED_FACTS | NEED_LANGUAGE,
          "As the page or its header declares it, or else as its text reads"),
    FIELD(canonical, NEED_FACTS, "From <link rel=canonical>"),
    FIELD(json_ld, NEED_FACTS, "Its blocks of JSON-LD"),
    FIELD(items, NEED_ITEMS, "What it describes in JSON-LD, microdata and OpenGraph, as one list"),
    FIELD(wishes, NEED_FACTS | NEED_SITE_WISHES,
          "What its publisher objects to: noindex, noai, tdm-reservation, ai-train=no and so on"),
    FIELD(tdm_policy, NEED_FACTS, "Where its terms for text and data mining are"),
    FIELD(headers, 0, "Of the response, with names in lower case"),
    FIELD(depth, 0, "Links from a seed"),
    FIELD(found_on, NEED_SOURCE, "The page that links or redirects to it"),
    FIELD(redirect, 0, "Where it redirects to"),
    FIELD(error, 0, "Why the fetch failed, in one word"),
    FIELD(reason, 0, "Why it is skipped or still queued, in one word"),
    FIELD(detail, 0, "More on the error or the reason"),
    FIELD(cursor, 0, "Its place in the feed of changes, for --since"),
    FIELD(change, 0, "What this fetch did to the page: new, changed, markup or gone"),
    FIELD(bad_certificate, 0, "Whether it was fetched only thanks to --accept-bad-certs"),
    FIELD(address, 0, "The server's IP address"),
    FIELD(protocol, 0, "http/1.1 or h2"),
    FIELD(seconds, 0, "How long the fetch took"),
};

const size_t FIELD_COUNT = COUNT_OF(FIELDS);

static bool add_field(field_list *list, span name, error *err)
{
    const char *nearest = NULL;
    for (const field *f = FIELDS; f < FIELDS + FIELD_COUNT; f++) {
        option_offer_nearest(name, f->name, &nearest);
        if (!span_is(name, f->name))
            continue;
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i] == f)
                return true;
        list->items[list->count++] = f;
        list->needs |= f->needs;
        return true;
    }
    return FAIL(err, "there is no field '%.*s'%s%s%s. tiptoe export --help lists them", SPAN_ARG(name),
                nearest ? " (did you mean " : "", nearest ? nearest : "", nearest ? "?)" : "");
}

bool fields_add(field_list *list, span names, error *err)
{
    for (span name; (name = span_word(&names)).len;)
        if (!add_field(list, name, err))
            return false;
    return true;
}

bool fields_add_selected(field_list *list, const json_t *selects, error *err)
{
    if (json_array_size(selects) > MOST_SELECTED)
        return FAIL(err, "--select can be given at most %d times", MOST_SELECTED);
    for (size_t i = 0; i < json_array_size(selects); i++) {
        span name = pick_name(json_span(json_array_get(selects, i)), &list->is_list[i]);
        size_t at = 0;
        while (at < list->count && !span_equal(name, span_of(list->items[at]->name)))
            at++;
        if (name.len >= MOST_FIELD_NAME_BYTES || (at < list->count && !list->items[at]->get))
            return FAIL(err, "--select needs a short name of its own for each field, not '%.*s'",
                        SPAN_ARG(name));
        span_store(name, list->names[i], sizeof list->names[i]);
        list->selected[i] = (field){list->names[i]};
        list->items[at] = &list->selected[i];
        list->count += at == list->count;
        list->needs |= NEED_PICKED;
    }
    return true;
}

static json_t *selected_value(const row *r, size_t number, bool is_list)
{
    wire all = {r->extraction.problem.len ? SPAN("") : buf_span(&r->extraction.parts[PART_PICKED]), false};
    while (number--)
        wire_get_span(&all);
    wire values = {wire_get_span(&all), false};
    if (!is_list)
        return wire_more(&values) ? json_text(wire_get_span(&values)) : json_null();
    json_t *list = json_array();
    while (wire_more(&values))
        json_array_append_new(list, json_text(wire_get_span(&values)));
    return list;
}

json_t *field_value(const field_list *list, size_t index, const row *r)
{
    const field *f = list->items[index];
    return f->get ? f->get(r)
                  : selected_value(r, (size_t)(f - list->selected), list->is_list[f - list->selected]);
}

/* Not the source, which any change of markup alters, nor the wishes, whose change counts as one of markup. */
static bool is_content(const field *f)
{
    return !f->get || ((f->needs & ~(unsigned)(NEED_BODY | NEED_SOURCE)) && !(f->needs & NEED_SITE_WISHES));
}

bool fields_show_markup(const field_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (is_content(list->items[i]) && list->items[i]->needs != NEED_TEXT &&
            list->items[i]->get != get_title)
            return true;
    return false;
}

bool fields_have_same_content(const field_list *list, const row *a, const row *b)
{
    bool is_same = true;
    for (size_t i = 0; is_same && i < list->count; i++) {
        if (!is_content(list->items[i]))
            continue;
        json_t *left = field_value(list, i, a), *right = field_value(list, i, b);
        is_same = json_equal(left, right);
        json_decref(left);
        json_decref(right);
    }
    return is_same;
}

json_t *row_as_object(const field_list *list, const row *r)
{
    json_t *object = json_object();
    for (size_t i = 0; i < list->count; i++)
        json_object_set_new_nocheck(object, list->items[i]->name, field_value(list, i, r));
    if (r->entry.record.marks & MARK_UNVERIFIED) /* Asked for or not, since it puts all the rest in doubt. */
        json_put(object, "bad_certificate", json_true());
    return object;
}
