/* Unless a test says otherwise, every page differs, so only the shape of a URL can give a trap away. */
#include "tests/simulation/world.h"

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

#define SITE(name) static void name([[maybe_unused]] world *w, [[maybe_unused]] const job *j, reply *out)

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

/* Whatever the path, it answers with one page of relative links. */
SITE(soft_404)
{
    static const char *const menu[] = {"a/", "b/", "c/", "d/", "e/", "f/", "g/", "h/", "i/"};
    out->content = j->url.path.len > 1;
    for (size_t i = 0; i < COUNT_OF(menu); i++)
        reply_link(out, "%s", menu[i]);
}

/* The same, where each page shows its own path. */
SITE(echoing_soft_404)
{
    soft_404(w, j, out);
    out->content = hash_of(j->url.text, 0);
}

static void link_each_unticked(const job *j, reply *out, const char *first, const char *further)
{
    for (int value = 'A'; value <= 'N'; value++)
        if (!strchr(j->text, value))
            reply_link(out, "%s%s%c", j->text, strpbrk(j->text, "ABCDEFGHIJKLMN") ? further : first, value);
}

SITE(filter_list)
{
    link_each_unticked(j, out, "?size=", "|");
}

SITE(filter_array)
{
    link_each_unticked(j, out, "?tag[]=", "&tag[]=");
}

SITE(filter_folders)
{
    link_each_unticked(j, out, "/", "/");
}

SITE(filter_pairs_in_path)
{
    link_each_unticked(j, out, "/with/", "/with/");
}

SITE(tags_in_path)
{
    link_each_unticked(j, out, "/", "+");
}

TRAP_TEST(soft_404, "http://h1.test/", SKIP_TRAP_PATH, 300)
TRAP_TEST(echoing_soft_404, "http://h1.test/", SKIP_TRAP_FILTERS, 8000)
TRAP_TEST(filter_list, "http://h1.test/shop", SKIP_TRAP_FILTERS, 500)
TRAP_TEST(filter_array, "http://h1.test/shop", SKIP_TRAP_FILTERS, 500)
TRAP_TEST(filter_folders, "http://h1.test/shop", SKIP_TRAP_FILTERS, 800)
TRAP_TEST(filter_pairs_in_path, "http://h1.test/shop", SKIP_TRAP_FILTERS, 800)
TRAP_TEST(tags_in_path, "http://h1.test/tags", SKIP_TRAP_FILTERS, 500)

/* The same names come under many parents, and the same numbers in many lists. */
SITE(manuals_and_tiles)
{
    const char *slash = strrchr(j->text, '/');
    for (int i = 0; i < 10 && !j->url.query.len && j->url.path.len < 18; i++)
        reply_link(out, "%s-%d/", j->url.path.len == 1 ? "lang" : j->url.path.len == 8 ? "book" : "chap", i);
    for (int i = 0; i < 1000 && slash == j->url.path.ptr && !j->url.query.len; i++)
        reply_link(out, "/?tile=%d,%d,%d", i / 100, i / 10 % 10, i % 10);
}

START_TEST(translated_manuals_and_coordinates_are_whole)
{
    assert_whole(manuals_and_tiles, "http://h1.test/", 1111 + 1000);
}
END_TEST

/* Two versions of a manual have the same indexes, and other leaves. */
SITE(two_versions)
{
    if (j->url.path.len < 9)
        out->content = j->url.path.len;
    for (int i = 0; i < 3 && j->url.path.len < 9; i++)
        reply_link(out, "%c/", (char)('a' + 3 * j->url.path.len / 2 + (size_t)i));
}

START_TEST(copies_side_by_side_are_followed)
{
    assert_whole(two_versions, "http://h1.test/", 1 + 3 + 9 + 27 + 81);
}
END_TEST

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

SITE(filled_jobs)
{
    for (int i = 0; i < 1000 && j->url.path.len == 1; i++)
        reply_link(out, "/job/%d", i);
    if (j->url.path.len > 1 && page_number(j) < 400)
        out->content = 1;
}

START_TEST(new_pages_after_a_run_of_duplicates_are_whole)
{
    ck_assert_int_ge(crawl(filled_jobs, "http://h1.test/", "{'delay':'0'}").pages, 1 + 1 + 600);
}
END_TEST

SITE(verses)
{
    static const char *const views[] = {"print", "font", "notes"};
    for (size_t i = 0; i < COUNT_OF(views) && !j->url.query.len; i++)
        reply_link(out, "/?book=0&chapter=0&verse=0&%s=1", views[i]);
    for (int i = 0; i < 1000 && !j->url.query.len; i++)
        reply_link(out, "/?book=%d&chapter=%d&verse=%d", i / 100, i / 10 % 10, i % 10);
}

START_TEST(a_few_other_views_do_not_make_a_catalogue_a_shop)
{
    assert_whole(verses, "http://h1.test/", 1 + 3 + 1000);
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
      a_dated_archive_is_whole, deep_folders_are_whole, soft_404_is_cut, echoing_soft_404_is_cut,
      filter_list_is_cut, filter_array_is_cut, filter_folders_is_cut, filter_pairs_in_path_is_cut,
      tags_in_path_is_cut, translated_manuals_and_coordinates_are_whole, copies_side_by_side_are_followed,
      new_pages_after_a_run_of_duplicates_are_whole, a_few_other_views_do_not_make_a_catalogue_a_shop,
      a_lifted_rule_lets_its_skips_in)
