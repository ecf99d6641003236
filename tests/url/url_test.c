#include "tests/support/support.h"
#include "url/host.h"
#include "url/host_pattern.h"
#include "url/prefix.h"
#include "url/shape.h"

static url view(const char *text)
{
    url u;
    require(url_view(span_of(text), &u), "%s", text);
    return u;
}

START_TEST(links_resolve_as_in_a_browser)
{
    static const char *const cases[][2] = {
        {"", "http://a.test/b/c?q"},
        {"#x", "http://a.test/b/c?q"},
        {"?", "http://a.test/b/c?"},
        {"../../%2e/d/.", "http://a.test/d/"},
        {" \\\\B.test:80\\e\n f ", "http://b.test/e%20f"},
        {"https:x.test", "https://x.test/"},
        {"http:d", "http://a.test/b/d"},
        {"//u:p@0x7f.1/", "http://127.0.0.1/"},
        {"//[0::FFFF:1.2.3.4]", "http://[::ffff:102:304]/"},
        {"//Bücher.test/é?é'", "http://xn--bcher-kva.test/%C3%A9?%C3%A9%27"},
        {"mailto:a@b", ""},
        {"//a:65536", ""},
        {"//a b", ""}};
    url base = view("http://a.test/b/c?q");
    buf out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.len = 0) {
        url_parse(span_of(cases[i][0]), &base, NULL, &out);
        assert_buf(out, cases[i][1]);
    }
    url_parse(SPAN("é?é☃"), &base, CHARSET_LATIN, &out);
    assert_buf(out, "http://a.test/b/%C3%A9?%E9%26%239731%3B");
    buf_free(&out);
}
END_TEST

START_TEST(a_finished_url_parses_to_itself)
{
    static const char *const pieces[] = {"http:", "https://", "/", "//", "\\", ".", "..",
                                         "%2e",   "a",        "é", "?",  "#",  "@", ":",
                                         "80",    "[",        "]", " ",  "\t", "%", "0x1"};
    url base = view("http://a.test/b/c?q");
    buf input = {0}, once = {0}, twice = {0};
    for (int i = 0; i < 50000; i++, input.len = once.len = twice.len = 0) {
        for (uint64_t n = chance(9); n; n--)
            buf_add_text(&input, ANY_OF(pieces));
        url u;
        if (url_parse(buf_span(&input), &base, NULL, &once) == URL_OK)
            require(url_view(buf_span(&once), &u) && url_parse(u.text, NULL, NULL, &twice) == URL_OK &&
                        span_equal(u.text, buf_span(&twice)),
                    "%s", buf_text(&input));
    }
    buf_free(&input);
    buf_free(&once);
    buf_free(&twice);
}
END_TEST

START_TEST(sites_domains_and_prefixes)
{
    assert_span(host_site(SPAN("www.a.test.")), "a.test");
    assert_span(host_site(SPAN("www.com")), "www.com");
    assert_span(host_domain(SPAN("x.shop.example.co.uk")), "example.co.uk");
    assert_span(host_domain(SPAN("ann.github.io")), "ann.github.io");
    ck_assert(host_pattern_matches(SPAN("*.a.test"), SPAN("a.test")) &&
              !host_pattern_matches(SPAN("*.a.test"), SPAN("ba.test")));
    static const char *const seeds[][2] = {{"http://a/docs/x.html", "/docs"},
                                           {"http://a/docs/", "/docs"},
                                           {"http://a/v1.2", "/v1.2"},
                                           {"http://a/", ""}};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        url u = view(seeds[i][0]);
        assert_span(prefix_of_seed(&u), seeds[i][1]);
    }
    span prefix;
    url profile = view("http://a/john.doe"), by_query = view("http://a/profile.php?id=7");
    ck_assert(!prefix_of_landing(&by_query, &prefix) && prefix_of_landing(&profile, &prefix));
    assert_span(prefix, "/john.doe");
}
END_TEST

static bool is_endless(const char *text)
{
    url u = view(text);
    return shape_of_path(&u).endless || shape_query_is_endless(&u);
}

START_TEST(repetition_is_a_trap_and_depth_is_none)
{
    ck_assert(is_endless("http://a/x/p/q/p/q/p/q/") && is_endless("http://a/i/i/i/i/x"));
    ck_assert(is_endless("http://a/?s=1&s=1&s=1") &&
              is_endless("http://a/l?next=/l%3Fnext%3D/l%253Fnext%253D/"));
    ck_assert(!is_endless("http://a/000/000/000/001/a.jpg") && !is_endless("http://a/2001/01/01/01/"));
    ck_assert(!is_endless("http://a/foo/foo/tree/main/foo/src/main/java/org/foo/x") &&
              !is_endless("http://a/?t=1&t=2&t=3"));
}
END_TEST

static bool leaves(const char *from, const char *to)
{
    url a = view(from), b = view(to);
    usec today;
    parse_rfc3339(SPAN("2027-06-01"), &today);
    return shape_leaves_the_present(&a, &b, today);
}

START_TEST(a_calendar_ends_and_an_archive_does_not)
{
    ck_assert(leaves("http://a/c/2030/12/", "http://a/c/2031/01/") &&
              leaves("http://a/?d=1990-01-01", "http://a/?d=1989-12-31"));
    ck_assert(leaves("http://a/c?year=2030&month=12", "http://a/c?year=2031&month=1") &&
              leaves("http://a/?date=20301231", "http://a/?date=20310101"));
    ck_assert(!leaves("http://a/archive/", "http://a/1851/09/18/") &&
              !leaves("http://a/1851/09/", "http://a/1851/08/"));
    ck_assert(!leaves("http://a/issues/1990-01", "http://a/issues/1989-12") &&
              !leaves("http://a/census?year=1990", "http://a/census?year=1980"));
    ck_assert(!leaves("http://a/part/2500-01", "http://a/part/2501-01") &&
              leaves("http://a/events/2500-12", "http://a/events/2501-01"));
    ck_assert(!leaves("http://a/?page=2030", "http://a/?page=2031") &&
              !leaves("http://a/item/1990", "http://a/item/1989"));
    ck_assert(!leaves("http://a/2020/01/post", "http://a/1969/07/20/") &&
              !leaves("http://a/?id=203012", "http://a/?id=203101"));
}
END_TEST

TESTS(links_resolve_as_in_a_browser, a_finished_url_parses_to_itself, sites_domains_and_prefixes,
      repetition_is_a_trap_and_depth_is_none, a_calendar_ends_and_an_archive_does_not)
