#include "robots/robots.h"
#include "tests/support/support.h"

START_TEST(a_verdict_names_its_line)
{
    robots *r = robots_parse(SPAN("User-agent: *\r\nDisallow: /\r\n\r\nUser-agent: TipToe/1\rCrawl-delay: "
                                  "2,5\nDisallow: /a # no\nAllow: /a/b$\nSitemap: /m.xml\n"),
                             "tiptoe");
    robots_verdict no = robots_check(r, SPAN("/a/bc")), yes = robots_check(r, SPAN("/a/%62"));
    ck_assert(!no.allowed && no.line == 6 && yes.allowed && yes.line == 7 &&
              robots_check(r, SPAN("/x")).allowed);
    assert_span(no.rule, "Disallow: /a");
    assert_span(robots_sitemaps(r), "/m.xml\n");
    ck_assert_int_eq(robots_crawl_delay(r), 2500 * MILLISECOND);
    robots_free(r);
}
END_TEST

START_TEST(a_rule_after_500_kib_is_read_and_half_a_line_is_not)
{
    buf file = {0};
    buf_add_text(&file, "User-agent: *\n");
    while (file.len < ROBOTS_MOST_BYTES - 100)
        buf_add_text(&file, "Disallow: /padding\n");
    buf_add_text(&file, "Disallow: /late\n");
    buf_printf(&file, "Allow: /late/%0200d\n", 0);
    robots *r = robots_parse(buf_span(&file), "tiptoe");
    file.len = 0;
    buf_printf(&file, "/late/%0200d", 0);
    ck_assert(!robots_check(r, buf_span(&file)).allowed);
    robots_free(r);
    buf_free(&file);
}
END_TEST

/* The plain meaning of a pattern, by trying every split. */
static bool matches_slowly(const char *pattern, const char *text) /* NOLINT(misc-no-recursion) */
{
    if (!*pattern || strcmp(pattern, "$") == 0)
        return !*pattern || !*text;
    if (*pattern == '*')
        return matches_slowly(pattern + 1, text) || (*text && matches_slowly(pattern, text + 1));
    return *pattern == *text && matches_slowly(pattern + 1, text + 1);
}

START_TEST(wildcards_match_as_backtracking_would)
{
    for (int i = 0; i < 50000; i++) {
        char pattern[12] = "/", text[12] = "/";
        for (uint64_t n = chance(8), at = 1; at <= n; at++)
            pattern[at] = "ab*"[chance(3)];
        pattern[strlen(pattern)] = chance(2) ? '$' : '\0';
        for (uint64_t n = chance(10), at = 1; at <= n; at++)
            text[at] = "ab"[chance(2)];
        require(robots_pattern_matches(span_of(pattern), span_of(text)) == matches_slowly(pattern, text),
                "%s on %s", pattern, text);
    }
}
END_TEST

START_TEST(many_wildcards_come_to_an_end)
{
    buf pattern = {0}, text = {0};
    for (int i = 0; i < 2000; i++) {
        buf_add_text(&pattern, "*a");
        buf_add_text(&text, "aaaa");
    }
    buf_add_text(&pattern, "*b");
    ck_assert(!robots_pattern_matches(buf_span(&pattern), buf_span(&text)));
    buf_free(&pattern);
    buf_free(&text);
}
END_TEST

TESTS(a_verdict_names_its_line, a_rule_after_500_kib_is_read_and_half_a_line_is_not,
      wildcards_match_as_backtracking_would, many_wildcards_come_to_an_end)
