#include "schedule/politeness.h"
#include "tests/simulation/world.h"

/* When each request came, and what it was for. */
static struct {
    usec time;
    int host;
    bool is_robots;
} seen[8000];

static int note(const world *w, const job *j)
{
    int number = (int)w->requests - 1;
    require(number < (int)COUNT_OF(seen), "too many requests");
    seen[number].time = w->clock.steady;
    seen[number].host = host_number(j);
    seen[number].is_robots = j->kind == JOB_ROBOTS;
    return number;
}

static void slow_chain(world *w, const job *j, reply *out)
{
    note(w, j);
    out->robots = j->kind == JOB_ROBOTS ? "User-agent: *\nCrawl-delay: 500\n" : NULL;
    reply_link(out, "%s/%d", page_number(j) % 2 ? "http://www.h1.test" : "https://h1.test",
               page_number(j) + 1);
}

START_TEST(a_month_of_crawl_delay_across_twins_with_robots_read_daily)
{
    world w = {slow_chain};
    world_open(&w, "{}");
    world_seed(&w, 0, "http://h1.test/0");
    ck_assert(!world_run(&w, 30 * DAY));
    int robots = 0;
    for (int i = 1; i < w.requests; i++) {
        require(seen[i].time - seen[i - 1].time == 500 * SECOND + 10 * MILLISECOND, "request %d", i);
        robots += seen[i].is_robots;
    }
    ck_assert(robots >= 2 * 29 && robots <= 2 * 31 && w.requests > 5000);
    world_close(&w);
}
END_TEST

static void asks_for_a_day(world *w, const job *j, reply *out)
{
    if (note(w, j) == 1)
        *out = (reply){429, .took = SECOND, .retry_after = DAY};
}

START_TEST(a_long_retry_after_parks_and_outlives_a_crash_and_a_jump_of_the_clock)
{
    world w = {asks_for_a_day};
    world_open(&w, "{}");
    world_seed(&w, 0, "http://h1.test/");
    ck_assert(world_run(&w, HOUR) && w.requests == 2 && world_totals(&w)->queued == 1);
    w.clock.wall += 7 * DAY;
    world_restart(&w, true, HOUR, "{}");
    ck_assert(world_run(&w, HOUR) && w.requests == 2);
    world_restart(&w, false, HOUR, "{'max-wait':'2d'}");
    ck_assert(world_run(&w, 2 * DAY) && world_totals(&w)->pages == 1);
    ck_assert_int_ge(seen[2].time, seen[1].time + SECOND + DAY);
    world_close(&w);
}
END_TEST

static void a_day_apart(world *w, const job *j, reply *out)
{
    note(w, j);
    out->robots = j->kind == JOB_ROBOTS ? "User-agent: *\nCrawl-delay: 86400\n" : NULL;
}

START_TEST(a_host_that_asks_too_much_is_parked_again_after_each_request)
{
    world w = {a_day_apart};
    world_open(&w, "{}");
    for (int i = 0; i < 3; i++)
        world_seed(&w, 0, "http://h1.test/%d", i);
    ck_assert(world_run(&w, MINUTE) && w.requests == 1);
    world_restart(&w, false, DAY + HOUR, "{}");
    ck_assert(world_run(&w, MINUTE) && w.requests == 2);
    world_close(&w);
}
END_TEST

static void plain_site(world *w, const job *j, reply *out)
{
    (void)out;
    note(w, j);
}

START_TEST(a_shorter_delay_reaches_a_host_that_is_already_waiting)
{
    world w = {plain_site};
    world_open(&w, "{'delay':'1h','address-delay':'0'}");
    world_seed(&w, 0, "http://h1.test/");
    ck_assert(!world_run(&w, MINUTE) && w.requests == 1);
    world_restart(&w, false, 0, "{'delay':'1'}");
    ck_assert(world_run(&w, MINUTE) && world_totals(&w)->pages == 1);
    world_close(&w);
}
END_TEST

static bool is_down;

static void down_at_first(world *w, const job *j, reply *out)
{
    (void)w, (void)j;
    out->failure = is_down ? FAILURE_REFUSED : FAILURE_NONE;
}

START_TEST(a_parked_site_that_answers_again_goes_on_at_once)
{
    world w = {down_at_first};
    is_down = true;
    world_open(&w, "{}");
    world_seed(&w, 0, "http://h1.test/");
    ck_assert(world_run(&w, MINUTE) && world_totals(&w)->queued == 1);
    is_down = false;
    world_restart(&w, false, 0, "{}");
    ck_assert(world_run(&w, 5 * SECOND) && world_totals(&w)->pages == 1);
    world_close(&w);
}
END_TEST

/* Host 0 links to many pages of h9999.test, and every other seed redirects to a corner of it. */
static void profiles(world *w, const job *j, reply *out)
{
    static char location[64];
    (void)w;
    snprintf(location, sizeof location, "http://h9999.test/user%d/", host_number(j));
    for (int i = 0; j->kind == JOB_PAGE && !host_number(j) && i < 20000; i++)
        reply_link(out, "http://h9999.test/user%d/post", i + 1);
    if (j->kind == JOB_PAGE && host_number(j) % 9999)
        *out = (reply){301, .took = out->took, .location = location};
}

START_TEST(each_landing_in_a_much_linked_domain_frees_its_own_skips)
{
    world w = {profiles};
    world_open(&w, "{'delay':'0.05'}");
    for (int i = 0; i <= 300; i++)
        world_seed(&w, 0, "http://h%d.test/", i);
    ck_assert(world_run(&w, HOUR));
    ck_assert_int_eq(world_totals(&w)->pages, 1 + 300 + 300);
    world_close(&w);
}
END_TEST

START_TEST(back_off_grows_and_shrinks)
{
    pace p = {0};
    pace_event failed = {true, FAILURE_STATUS, 503},
               good = {true, FAILURE_NONE, 200, .latency = 100 * MILLISECOND}, slow = good;
    for (int i = 0; i < 3; i++)
        pace_note_end(&p, SECOND, HOUR, &failed);
    ck_assert_int_eq(pace_ready_at(&p, SECOND), HOUR + 8 * SECOND);
    for (int i = 0; i < 4; i++)
        pace_note_end(&p, SECOND, HOUR, &good);
    ck_assert_int_eq(pace_pause(&p, SECOND), SECOND);
    slow.latency = 5 * SECOND;
    pace_note_end(&p, SECOND, HOUR, &slow);
    ck_assert_int_eq(pace_pause(&p, SECOND), 5 * SECOND);
}
END_TEST

static void overloaded(world *w, const job *j, reply *out)
{
    note(w, j);
    out->status = j->kind == JOB_ROBOTS ? 404 : 429;
}

START_TEST(overload_on_several_hosts_slows_their_address)
{
    world w = {overloaded, .addresses = 1};
    world_open(&w, "{'delay':'0','retries':'0'}");
    for (int i = 0; i < 40; i++)
        world_seed(&w, 0, "http://h%d.test/", i);
    w.connections = 1;
    world_restart(&w, false, 0, "{}");
    ck_assert(world_run(&w, HOUR));
    ck_assert_int_ge(seen[w.requests - 1].time - seen[w.requests - 2].time, 5 * SECOND);
    world_close(&w);
}
END_TEST

static void endless(world *w, const job *j, reply *out)
{
    note(w, j);
    out->took = 500 * MILLISECOND;
    reply_link(out, "/%d", page_number(j) + 1);
}

START_TEST(priority_goes_first_and_nobody_starves)
{
    world w = {endless, .connections = 1};
    world_open(&w, "{'delay':'0'}");
    for (int i = 0; i < 4; i++)
        world_seed(&w, i == 3 ? 5 : 0, "http://h%d.test/0", i);
    world_run(&w, 10 * MINUTE);
    int counts[4] = {0};
    for (int i = 0; i < w.requests; i++)
        counts[seen[i].host]++;
    ck_assert(seen[0].host == 3 && counts[3] > 5 * counts[0] && counts[0] > 20 && counts[1] > 20 &&
              counts[2] > 20);
    world_close(&w);
}
END_TEST

static bool is_offline;

static void behind_a_cable(world *w, const job *j, reply *out)
{
    (void)w;
    out->failure = is_offline ? FAILURE_UNREACHABLE : FAILURE_NONE;
    for (int i = 1; i <= 2 && page_number(j) < 16; i++)
        reply_link(out, "/%d", 2 * page_number(j) + i - 1);
}

static failure cable_dns(world *w, span name)
{
    (void)w, (void)name;
    return is_offline ? FAILURE_DNS : FAILURE_NONE;
}

START_TEST(ten_minutes_without_a_network_burn_nothing)
{
    world w = {behind_a_cable, cable_dns, .places = 10};
    world_open(&w, "{'retries':'0'}");
    for (int i = 0; i < 50; i++)
        world_seed(&w, 0, "http://h%d.test/1", i);
    world_run(&w, 10 * SECOND);
    is_offline = true;
    ck_assert(!world_run(&w, 10 * MINUTE) && frontier_is_offline(w.frontier));
    is_offline = false;
    ck_assert(world_run(&w, HOUR));
    ck_assert_int_eq(world_totals(&w)->pages, 50L * 31);
    world_close(&w);
}
END_TEST

static void half_broken(world *w, const job *j, reply *out)
{
    (void)w;
    out->failure = j->url.https && j->url.port == 443 ? FAILURE_REFUSED : FAILURE_NONE;
    out->status = j->kind == JOB_ROBOTS ? 404 : j->url.port == 81 ? 403 : 200;
}

START_TEST(an_origin_is_parked_whole_while_the_hosts_others_go_on)
{
    world w = {half_broken};
    world_open(&w, "{'delay':'0.1'}");
    for (int i = 0; i < 300; i++)
        world_seed(&w, 0,
                   i % 3 == 0   ? "https://h1.test/%d"
                   : i % 3 == 1 ? "http://h1.test:81/%d"
                                : "http://h1.test/%d",
                   i);
    ck_assert(world_run(&w, HOUR));
    const url_totals *totals = world_totals(&w);
    ck_assert(totals->pages == 100 && totals->fetched == 125 && totals->queued == 175 && !totals->failed);
    world_close(&w);
}
END_TEST

TESTS(a_month_of_crawl_delay_across_twins_with_robots_read_daily,
      a_long_retry_after_parks_and_outlives_a_crash_and_a_jump_of_the_clock, back_off_grows_and_shrinks,
      a_host_that_asks_too_much_is_parked_again_after_each_request,
      a_shorter_delay_reaches_a_host_that_is_already_waiting,
      a_parked_site_that_answers_again_goes_on_at_once,
      each_landing_in_a_much_linked_domain_frees_its_own_skips, overload_on_several_hosts_slows_their_address,
      priority_goes_first_and_nobody_starves, ten_minutes_without_a_network_burn_nothing,
      an_origin_is_parked_whole_while_the_hosts_others_go_on)
