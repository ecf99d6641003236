/* Unless a test says otherwise, every page differs, so only the shape of a URL can give a trap away. */
#include "tests/frontier/world.h"

typedef void site(world *w, const job *j, reply *out);

static url_totals crawl(site *pages, const char *seed, const char *given)
{
    world w = {pages};
    world_open(&w, given);
    world_seed(&w, 0, "%s", seed);
    ck_assert(world_run(&w, DAY));
    url_totals totals = *world_totals(&w);
    world_close(&w);
    return totals;
}

static void assert_cut(site *pages, const char *seed, skip_reason reason, int64_t most_pages)
{
    url_totals totals = crawl(pages, seed, "{'delay':'0','scope':'domain','max-pages':'20000'}");
    ck_assert_int_gt(totals.skipped[reason], 0);
    ck_assert_int_le(totals.pages, most_pages);
}

static void assert_whole(site *pages, const char *seed, int64_t count)
{
    ck_assert_int_eq(crawl(pages, seed, "{'delay':'0'}").pages, count);
}

#define SITE(name)                                                                                           \
    static void name(world *w __attribute__((unused)), const job *j __attribute__((unused)), reply *out)

SITE(relative_menu)
{
    reply_link(out, "news/");
    reply_link(out, "shop/");
    reply_link(out, "help/");
}

SITE(growing_query)
{
    reply_link(out, "%s&x%d=1", j->text, (int)j->url.query.len);
}

SITE(calendar)
{
    int month = (int)strtol(j->url.path.ptr + 3, NULL, 10) * 12 + page_number(j) - 1;
    for (int next = month - 1; next <= month + 1; next += 2)
        reply_link(out, "/c/%d/%02d", next / 12, next % 12 + 1);
}

SITE(shop)
{
    for (int facet = 0; facet < 6; facet++) {
        char name[] = {(char)('a' + facet), '=', 0};
        for (int value = 0; value < 4 && !strstr(j->text, name); value++)
            reply_link(out, "%s%c%s%d", j->text, j->url.query.len ? '&' : '?', name, value);
    }
}

SITE(subdomains)
{
    reply_link(out, "http://s%d.h1.test/", (int)w->requests);
}

SITE(redirects)
{
    static char next[32];
    snprintf(next, sizeof next, "/%d", page_number(j) + 1);
    out->status = j->kind == JOB_ROBOTS ? 404 : 302;
    out->location = next;
}

SITE(same_page)
{
    out->content = 1;
    for (int i = 1; i <= 5; i++)
        reply_link(out, "/view?token=%d", (int)w->requests * 5 + i);
}

#define TRAP_TEST(name, seed, reason, most_pages)                                                            \
    START_TEST(name##_is_cut)                                                                                \
    {                                                                                                        \
        assert_cut(name, seed, reason, most_pages);                                                          \
    }                                                                                                        \
    END_TEST

TRAP_TEST(relative_menu, "http://h1.test/", SKIP_TRAP_PATH, 700)
TRAP_TEST(growing_query, "http://h1.test/?a=1", SKIP_TRAP_QUERY, 70)
TRAP_TEST(calendar, "http://h1.test/c/2027/01", SKIP_TRAP_CALENDAR, 500)
TRAP_TEST(shop, "http://h1.test/shop", SKIP_TRAP_FILTERS, 800)
TRAP_TEST(subdomains, "http://h1.test/", SKIP_TRAP_HOSTS, 1001)
TRAP_TEST(redirects, "http://h1.test/0", SKIP_REDIRECTS, 0)
TRAP_TEST(same_page, "http://h1.test/", SKIP_TRAP_DUPLICATES, 400)

SITE(catalogue)
{
    if (strstr(j->text, "/list") && page_number(j) < 2500) {
        reply_link(out, "/list?cat=1&sort=name&view=grid&page=%d", page_number(j) + 1);
        reply_link(out, "/index.php?option=shop&lang=en&cat=%d&id=%d", page_number(j) % 7, page_number(j));
    }
}

SITE(archive)
{
    for (int year = 1851; j->url.path.len == 1 && year < 2027; year++)
        reply_link(out, "/%d/", year);
    for (int month = 1; j->url.path.len == 6 && month <= 12; month++)
        reply_link(out, "%02d/", month);
}

SITE(deep_folders)
{
    if (page_number(j) < 60)
        reply_link(out, "level%d/%d", page_number(j), page_number(j) + 1);
}

START_TEST(long_pagination_and_a_large_catalogue_are_whole)
{
    assert_whole(catalogue, "http://h1.test/list?page=0", 5001);
}
END_TEST

START_TEST(a_dated_archive_is_whole)
{
    assert_whole(archive, "http://h1.test/", 1 + 176 * 13);
}
END_TEST

START_TEST(deep_folders_are_whole)
{
    assert_whole(deep_folders, "http://h1.test/0", 61);
}
END_TEST

START_TEST(a_lifted_rule_lets_its_skips_in)
{
    int64_t cut = crawl(calendar, "http://h1.test/c/2027/01", "{'delay':'0'}").pages;
    url_totals lifted =
        crawl(calendar, "http://h1.test/c/2027/01", "{'allow-trap':['calendar'],'max-pages':'900'}");
    ck_assert(cut < 500 && lifted.pages == 900 && !lifted.skipped[SKIP_TRAP_CALENDAR]);
}
END_TEST

TESTS(relative_menu_is_cut, growing_query_is_cut, calendar_is_cut, shop_is_cut, subdomains_is_cut,
      redirects_is_cut, same_page_is_cut, long_pagination_and_a_large_catalogue_are_whole,
      a_dated_archive_is_whole, deep_folders_are_whole, a_lifted_rule_lets_its_skips_in)
