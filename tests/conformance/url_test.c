#include "tests/conformance/suite.h"
#include "url/url.h"

/* A case applies if the URL, or failing that its base, is http or https. Others must be told apart as such.
 */
static void check_url(score *s, const json_t *test)
{
    buf base_text = {0}, out = {0}, wanted = {0};
    url base;
    span input = text_in(test, "input"), given_base = text_in(test, "base"), href = text_in(test, "href");
    bool has_base =
        url_parse(given_base, NULL, NULL, &base_text) == URL_OK && url_view(buf_span(&base_text), &base);
    url_result result = url_parse(input, has_base ? &base : NULL, NULL, &out);
    bool gives_web = span_among(text_in(test, "protocol"), "http: https:");
    bool fails = json_is_true(json_object_get(test, "failure"));
    if (gives_web) {
        href = span_first(href, span_index(href, '#'));
        buf_printf(&wanted, "%s//%s%s", json_get_text(test, "protocol"), json_get_text(test, "host"),
                   json_get_text(test, "pathname"));
        buf_add(&wanted, span_after(href, span_index(href, '?')));
    }
    if (gives_web || (fails && result != URL_OTHER_SCHEME && (has_base || !given_base.len)) ||
        result == URL_OK)
        count_case(s, span_equal(buf_span(&out), buf_span(&wanted)), input);
    buf_free(&base_text);
    buf_free(&out);
    buf_free(&wanted);
}

START_TEST(urls)
{
    score s = {"web platform tests, URLs"};
    size_t i;
    json_t *tests = read_json_data("wpt-url", SPAN("urltestdata.json")), *test;
    json_array_foreach (tests, i, test)
        if (json_is_object(test))
            check_url(&s, test);
    json_decref(tests);
    assert_score(&s, 400, 0);
}
END_TEST

START_TEST(host_names)
{
    score s = {"web platform tests, host names"};
    size_t i;
    buf input = {0}, out = {0}, wanted = {0};
    json_t *tests = read_json_data("wpt-url", SPAN("toascii.json")), *test;
    json_array_foreach (tests, i, test) {
        input.len = out.len = wanted.len = 0;
        buf_printf(&input, "https://%s/x", json_get_text(test, "input"));
        if (text_in(test, "output").len)
            buf_printf(&wanted, "https://%s/x", json_get_text(test, "output"));
        url_parse(buf_span(&input), NULL, NULL, &out);
        if (json_is_object(test))
            count_case(&s, span_equal(buf_span(&out), buf_span(&wanted)), text_in(test, "input"));
    }
    json_decref(tests);
    buf_free(&input);
    buf_free(&out);
    buf_free(&wanted);
    assert_score(&s, 87, 7);
}
END_TEST

TESTS(urls, host_names)
