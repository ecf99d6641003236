/* Sites whose answers change, and the counts that decide what follows. */
#include "dedup/keys.h"
#include "tests/simulation/world.h"

#define OPEN "User-agent: *\nAllow: /\n"
#define CLOSED "User-agent: *\nDisallow: /1\n"

static const char *robots_txt;
static int status, pages_asked;
static usec last_asked, least_gap = NEVER;

static void answer(world *w, const job *j, reply *out)
{
    least_gap = last_asked ? MIN(least_gap, w->clock.steady - last_asked) : NEVER;
    last_asked = w->clock.steady;
    if (j->kind == JOB_ROBOTS) {
        out->robots = robots_txt;
        return;
    }
    pages_asked++;
    out->status = status ? status : 200;
}

static void seed_pages(world *w, int first, int count)
{
    for (int i = first; i < first + count; i++)
        world_seed(w, 0, "http://h1.test/%d", i);
}

static void revisit(world *w, const char *text)
{
    url u;
    url_view(span_of(text), &u);
    url_key key = url_key_of(&u);
    ck_assert(frontier_revisit(w->frontier, &key));
}

START_TEST(the_longest_crawl_delay_of_a_hosts_origins_holds)
{
    world w = {answer};
    world_open(&w, "{}");
    robots_txt = "User-agent: *\nCrawl-delay: 60\n";
    seed_pages(&w, 0, 1);
    ck_assert(world_run(&w, HOUR));
    robots_txt = OPEN;
    world_seed(&w, 0, "https://h1.test/");
    ck_assert(world_run(&w, HOUR) && pages_asked == 2 && least_gap >= MINUTE);
    world_close(&w);
}
END_TEST

START_TEST(new_rules_hold_for_urls_that_had_been_allowed)
{
    world w = {answer};
    world_open(&w, "{'delay':'10'}");
    robots_txt = OPEN;
    seed_pages(&w, 0, 1);
    seed_pages(&w, 100, 50);
    world_pass(&w, 15 * SECOND);
    robots_txt = CLOSED;
    revisit(&w, "http://h1.test/0");
    ck_assert(world_run(&w, HOUR));
    ck_assert_int_ge(world_totals(&w)->skipped[SKIP_ROBOTS], 49); /* One may go before the new rules come. */
    world_close(&w);
}
END_TEST

START_TEST(what_robots_txt_forbade_is_fetched_once_it_allows_it)
{
    world w = {answer};
    world_open(&w, "{}");
    robots_txt = CLOSED;
    seed_pages(&w, 0, 2);
    ck_assert(world_run(&w, HOUR) && world_totals(&w)->pages == 1);
    robots_txt = OPEN;
    revisit(&w, "http://h1.test/0");
    ck_assert(world_run(&w, HOUR) && world_totals(&w)->pages == 2);
    world_close(&w);
}
END_TEST

START_TEST(a_page_is_tried_again_just_as_often_as_the_user_says)
{
    world w = {answer};
    world_open(&w, "{'retries':'2'}");
    status = 500;
    seed_pages(&w, 0, 1);
    ck_assert(world_run(&w, HOUR) && pages_asked == 3 && world_totals(&w)->failed == 1);
    world_close(&w);
}
END_TEST

START_TEST(each_parking_lasts_four_times_as_long)
{
    world w = {answer};
    world_open(&w, "{'retries':'0'}");
    status = 500;
    seed_pages(&w, 0, 500);
    world_pass(&w, HOUR); /* Parked for 1, 4, 16 and 64 minutes. */
    ck_assert_int_eq(pages_asked, 40);
    world_close(&w);
}
END_TEST

static void fails_by_turns(world *w, const job *j, reply *out)
{
    status = page_number(j) % 2 ? 500 : 200;
    answer(w, j, out);
}

START_TEST(only_failures_in_a_row_park_a_site)
{
    world w = {fails_by_turns};
    world_open(&w, "{'retries':'0'}");
    seed_pages(&w, 0, 60);
    ck_assert(world_run(&w, HOUR) && pages_asked == 60);
    world_close(&w);
}
END_TEST

START_TEST(a_hosts_budget_counts_the_pages_that_are_out)
{
    world w = {answer};
    world_open(&w, "{'max-host-pages':'700','delay':'0','address-delay':'0'}");
    seed_pages(&w, 0, 2000);
    ck_assert(world_run(&w, HOUR));
    ck_assert_int_eq(pages_asked, 700);
    world_close(&w);
}
END_TEST

START_TEST(only_a_clear_word_ends_a_page)
{
    const int statuses[][2] = {{404, 0}, {410, 0}, {451, 0}, {403, 1}, {400, 1}};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        world w = {answer};
        world_open(&w, "{}");
        status = 200;
        seed_pages(&w, 0, 1);
        ck_assert(world_run(&w, HOUR));
        status = statuses[i][0];
        revisit(&w, "http://h1.test/0");
        require(world_run(&w, HOUR) && world_totals(&w)->pages == statuses[i][1], "%d", status);
        world_close(&w);
    }
}
END_TEST

TESTS(the_longest_crawl_delay_of_a_hosts_origins_holds, new_rules_hold_for_urls_that_had_been_allowed,
      what_robots_txt_forbade_is_fetched_once_it_allows_it,
      a_page_is_tried_again_just_as_often_as_the_user_says, each_parking_lasts_four_times_as_long,
      only_failures_in_a_row_park_a_site, a_hosts_budget_counts_the_pages_that_are_out,
      only_a_clear_word_ends_a_page)
