#include "parser/content_types.h"
#include "robots/robots.h"
#include "tests/conformance/suite.h"

static bool is_allowed(span file, span agent, span url_text)
{
    char token[80];
    buf text = {0};
    url u;
    span_store(agent, token, sizeof token);
    require(url_parse(url_text, NULL, NULL, &text) == URL_OK && url_view(buf_span(&text), &u), "%.*s",
            SPAN_ARG(url_text));
    robots *rules = robots_parse(file, token);
    bool allowed = robots_check(rules, u.target).allowed;
    robots_free(rules);
    buf_free(&text);
    return allowed;
}

START_TEST(robots_cases)
{
    score s = {"robots.txt cases"};
    size_t i;
    json_t *tests = read_json_data("robots", SPAN("cases.json")), *test;
    json_array_foreach (tests, i, test)
        count_case(&s,
                   is_allowed(text_in(test, "robots"), text_in(test, "agent"), text_in(test, "url")) ==
                       json_is_true(json_object_get(test, "allowed")),
                   text_in(test, "name"));
    json_decref(tests);
    assert_score(&s, 138, 0);
}
END_TEST

/* Calls `check` with each row's file, and the rest of the row. */
static void run_table(score *s, const char *folder, bool (*check)(span file, span row))
{
    buf table = {0}, file = {0};
    read_data(folder, SPAN("expected.tsv"), &table);
    span rows = buf_span(&table);
    for (span_line(&rows); rows.len;) {
        span line = span_line(&rows), row = line;
        read_data(folder, span_cut(&row, '\t'), &file);
        count_case(s, check(buf_span(&file), row), line);
    }
    buf_free(&table);
    buf_free(&file);
}

static bool check_robots_row(span file, span row)
{
    span agent = span_cut(&row, '\t'), url_text = span_cut(&row, '\t');
    return is_allowed(file, agent, url_text) == span_begins(row, "true");
}

START_TEST(crawler_commons_robots)
{
    score s = {"crawler-commons, robots.txt"};
    run_table(&s, "crawler-commons/robots", check_robots_row);
    assert_score(&s, 84, 1);
}
END_TEST

static bool check_sitemap_row(span file, span row)
{
    bool is_index = span_is(span_cut(&row, '\t'), "index");
    uint64_t count = 0;
    span_to_number(span_cut(&row, '\t'), &count);
    document doc = {.body = file, .is_sitemap = true};
    url_view(SPAN("http://a.test/map"), &doc.url);
    buf links = {0};
    link_sink sink = {.found = link_encode, .context = &links};
    links_find(&doc, &sink);
    found_link first = link_decode(&(wire){buf_span(&links), false});
    bool agrees = sink.count == count && span_equal(first.url, span_cut(&row, '\t')) &&
                  is_index == (first.flags == LINK_SITEMAP);
    buf_free(&links);
    return agrees;
}

START_TEST(crawler_commons_sitemaps)
{
    score s = {"crawler-commons, sitemaps and feeds"};
    run_table(&s, "crawler-commons/sitemaps", check_sitemap_row);
    assert_score(&s, 19, 1);
}
END_TEST

TESTS(robots_cases, crawler_commons_robots, crawler_commons_sitemaps)
