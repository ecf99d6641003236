#include "parser/html_charset.h"
#include "parser/references.h"
#include "tests/conformance/suite.h"
#include "tests/parser/bad_html.h"

/* As the tokenizer gives a name: in lower case, with U+FFFD for NUL. */
static void add_name(buf *out, span name)
{
    out->len = 0;
    for (size_t i = 0; i < name.len; i++)
        buf_add_lower(out, name.ptr[i] ? (span){name.ptr + i, 1} : SPAN("\xef\xbf\xbd"));
}

static json_t *scan_start_tags(span html)
{
    json_t *tags = json_array();
    buf text = {0}, value = {0};
    tag_scanner scanner;
    tags_start(&scanner, html, SCAN_FASTEST);
    scanner.every_tag = true;
    for (tag t; tags_next(&scanner, &t);) {
        json_t *attributes = json_object();
        for (span rest = t.attributes, name, raw; tag_attribute_next(&rest, &name, &raw); value.len = 0) {
            add_name(&text, name);
            references_decode(raw, true, &value);
            if (!json_object_get(attributes, buf_text(&text)))
                json_put(attributes, text.ptr, json_text(buf_span(&value)));
        }
        add_name(&text, t.name);
        json_array_append_new(tags, json_pack("[oo]", json_text(buf_span(&text)), attributes));
    }
    buf_free(&text);
    buf_free(&value);
    return tags;
}

/* The scanner enters a state only by the tag that leads there, so that tag is put in front. */
static const char *opener_of(span state, span last_tag)
{
    if (span_is(state, "Script data state"))
        return "<script>";
    if (span_is(state, "CDATA section state"))
        return "<svg><![CDATA[";
    if (span_is(state, "PLAINTEXT state") || (state.len && !span_is(state, "Data state") && !last_tag.len))
        return "<plaintext>";
    return !state.len || span_is(state, "Data state") ? ""
           : span_is(last_tag, "textarea")            ? "<textarea>"
                                                      : "<xmp>";
}

static bool agrees_in_state(const json_t *test, span state)
{
    const char *opener = opener_of(state, text_in(test, "lastStartTag"));
    buf html = {0}, characters = {0}, decoded = {0};
    buf_add_text(&html, opener);
    buf_add(&html, text_in(test, "input"));
    json_t *ours = scan_start_tags(buf_span(&html)), *theirs = json_array(), *token;
    if (*opener)
        json_array_remove(ours, 0);
    size_t i;
    json_array_foreach (json_object_get(test, "output"), i, token) {
        span kind = json_span(json_array_get(token, 0));
        if (span_is(kind, "StartTag"))
            json_array_append_new(theirs,
                                  json_pack("[OO]", json_array_get(token, 1), json_array_get(token, 2)));
        if (span_is(kind, "Character"))
            buf_add(&characters, json_span(json_array_get(token, 1)));
    }
    /* Where the input is only text, its character references are checked too. */
    bool is_text = !*opener && !span_has(buf_span(&html), '<') && !span_has(buf_span(&html), '\0');
    references_decode(buf_span(&html), false, &decoded);
    bool agrees = json_equal(ours, theirs) && paths_agree(buf_span(&html)) &&
                  (!is_text || span_equal(buf_span(&decoded), buf_span(&characters)));
    json_decref(ours);
    json_decref(theirs);
    buf_free(&html);
    buf_free(&characters);
    buf_free(&decoded);
    return agrees;
}

START_TEST(tokenizer)
{
    score s = {"html5lib, tokenizer"};
    span files =
        SPAN("contentModelFlags.test domjs.test entities.test escapeFlag.test namedEntities.test "
             "numericEntities.test pendingSpecChanges.test "
             "test1.test test2.test test3.test test4.test unicodeChars.test unicodeCharsProblematic.test");
    for (span name; (name = span_word(&files)).len;) {
        size_t i;
        json_t *file = read_json_data("html5lib/tokenizer", name), *test;
        json_array_foreach (json_object_get(file, "tests"), i, test) {
            const json_t *states = json_object_get(test, "initialStates");
            bool agrees = true;
            for (size_t state = 0; state < MAX(json_array_size(states), 1); state++)
                agrees &= agrees_in_state(test, json_span(json_array_get(states, state)));
            count_case(&s, agrees, text_in(test, "input"));
        }
        json_decref(file);
    }
    assert_score(&s, 6806, 0);
}
END_TEST

static span cut_at(span *rest, const char *mark)
{
    span before = span_first(*rest, span_search(*rest, mark));
    *rest = span_after(*rest, before.len + strlen(mark));
    return before;
}

START_TEST(encodings)
{
    score s = {"html5lib, encodings"};
    buf file = {0}, page = {0};
    for (span files = SPAN("tests1.dat tests2.dat test-yahoo-jp.dat"), name;
         (name = span_word(&files)).len;) {
        read_data("html5lib/encoding", name, &file);
        for (span rest = buf_span(&file); cut_at(&rest, "#data\n"), rest.len;) {
            /* The suite's fallback is windows-1252, and ours is that only for what is not UTF-8. */
            buf_set(&page, cut_at(&rest, "#encoding\n"));
            buf_add_char(&page, '\xff');
            span body = buf_span(&page);
            count_case(&s, html_charset(&(document){0}, &body) == charset_by_label(span_line(&rest)),
                       buf_span(&page));
        }
    }
    buf_free(&file);
    buf_free(&page);
    assert_score(&s, 82, 0);
}
END_TEST

TESTS(tokenizer, encodings)
