/* No host's trouble slows another: tens of thousands of hosts, under the default delays and places. */
#include "tests/simulation/world.h"

#define PLACES 2048

static int64_t pages_of[2], requests_of[2], shared_file_requests;
static usec counted_from;
static int troubled_one_in; /* Hosts whose numbers divide by this are the second kind. */
static int pages_a_host;

static bool is_second_kind(const job *j)
{
    return troubled_one_in ? host_number(j) % troubled_one_in == 0 : j->url.host.ptr[0] == 'x';
}

static void healthy(world *w, const job *j, reply *out)
{
    bool counts = w->clock.steady >= HOUR + counted_from;
    requests_of[is_second_kind(j)] += counts;
    pages_of[is_second_kind(j)] += counts && j->kind == JOB_PAGE;
    out->took = 50 * MILLISECOND;
    if (j->kind == JOB_PAGE && page_number(j) + 1 < pages_a_host)
        reply_link(out, "/%d", page_number(j) + 1);
}

/* Seeds are taken in this order: first `others` hosts of the second kind, and then `hosts`. */
static void crawl(world *w, int others, int hosts, usec warm_up, usec duration)
{
    memset(pages_of, 0, sizeof pages_of);
    memset(requests_of, 0, sizeof requests_of);
    counted_from = warm_up;
    pages_a_host = pages_a_host ? pages_a_host : 1000000;
    w->places = PLACES;
    world_open(w, "{}");
    for (int i = 0; i < others + hosts; i++) {
        world_seed(w, 0, "http://%c%d.test/0", i < others ? 'x' : 'h', i);
        if (i + 1 == others)
            world_restart(w, false, MILLISECOND, "{}");
    }
    world_run(w, warm_up + duration);
}

static uint64_t ten_crowded_addresses(const char *name)
{
    return name[0] == 'x' ? (uint64_t)strtol(name + 1, NULL, 10) % 10 : hash_of(span_of(name), 0);
}

START_TEST(crowded_addresses_leave_places_for_other_hosts_and_still_give_pages)
{
    world w = {healthy, .address_of = ten_crowded_addresses};
    crawl(&w, 20000, 200, 5 * SECOND, 20 * SECOND);
    ck_assert_int_ge(pages_of[0], 200L * 18);
    ck_assert_int_ge(pages_of[1], 10L * 10 * 19);
    world_close(&w);
}
END_TEST

START_TEST(every_host_of_a_crowded_address_is_called_in_the_end)
{
    world w = {healthy, .addresses = 1};
    pages_a_host = 3;
    crawl(&w, 0, 2000, 0, 830 * SECOND);
    ck_assert_int_eq(world_totals(&w)->pages, 6000);
    world_close(&w);
}
END_TEST

static void slow_by_request(world *w, const job *j, reply *out)
{
    healthy(w, j, out);
    out->robots = j->kind == JOB_ROBOTS && is_second_kind(j) ? "User-agent: *\nCrawl-delay: 10\n" : NULL;
}

START_TEST(hosts_with_a_long_crawl_delay_give_their_places_up)
{
    world w = {slow_by_request};
    crawl(&w, 10000, 200, 10 * SECOND, 30 * SECOND);
    ck_assert_int_ge(requests_of[0], 200L * 27);
    ck_assert_int_ge(requests_of[1], 1000L * 27);
    world_close(&w);
}
END_TEST

static bool hangs(const job *j)
{
    return is_second_kind(j);
}

START_TEST(a_host_that_hangs_on_connecting_does_not_hold_its_address)
{
    world w = {healthy, .addresses = 1, .hangs = hangs};
    troubled_one_in = 50;
    pages_a_host = 3;
    crawl(&w, 0, 2000, 0, 300 * SECOND);
    ck_assert_int_ge(requests_of[0], 9L * 300);
    world_close(&w);
}
END_TEST

static void some_overloaded(world *w, const job *j, reply *out)
{
    healthy(w, j, out);
    out->status = is_second_kind(j) ? 503 : out->status;
}

START_TEST(an_address_is_not_slowed_by_a_third_of_its_hosts)
{
    world w = {some_overloaded, .addresses = 1};
    troubled_one_in = 3;
    pages_a_host = 3;
    crawl(&w, 0, 2000, 0, 300 * SECOND);
    ck_assert_int_ge(requests_of[0] + requests_of[1], 8L * 300);
    world_close(&w);
}
END_TEST

static bool is_dead(const job *j)
{
    return host_number(j) % 6 == 0;
}

static void some_drip(world *w, const job *j, reply *out)
{
    healthy(w, j, out);
    if (is_second_kind(j) && j->kind == JOB_PAGE) {
        buf_free(&out->links);
        *out = (reply){.failure = FAILURE_TIMEOUT, .took = 30 * SECOND};
    }
}

START_TEST(healthy_hosts_keep_their_rate_beside_dead_and_dripping_ones)
{
    world alone = {healthy}, mixed = {some_drip, .hangs = is_dead};
    pages_a_host = 20;
    crawl(&alone, 0, 20000, 0, 100 * SECOND);
    int64_t pages = pages_of[0];
    world_close(&alone);
    troubled_one_in = 3;
    crawl(&mixed, 0, 30000, 0, 100 * SECOND);
    printf("healthy hosts among dead and dripping ones: %.0f%% of their rate alone\n",
           100.0 * (double)pages_of[0] / (double)pages);
    ck_assert_int_ge(pages_of[0] * 10, pages * 9);
    world_close(&mixed);
}
END_TEST

START_TEST(a_host_that_only_drips_is_parked_after_ten_failures)
{
    world w = {some_drip};
    troubled_one_in = 1;
    world_open(&w, "{}");
    for (int i = 0; i < 5; i++)
        world_seed(&w, 0, "http://h1.test/%d", i);
    ck_assert(world_run(&w, HOUR) && pages_of[1] == 10 && world_totals(&w)->queued == 5);
    world_close(&w);
}
END_TEST

static bool has_own_file;
static usec last_shared_at;

static void borrowed_robots(world *w, const job *j, reply *out)
{
    static char location[64];
    healthy(w, j, out);
    snprintf(location, sizeof location, has_own_file ? "http://c0.test/for/%d" : "http://c0.test/robots.txt",
             host_number(j));
    if (j->url.host.ptr[0] == 'c') {
        require(shared_file_requests++ < 2 || w->clock.steady >= last_shared_at + 5 * SECOND,
                "its Crawl-delay is broken");
        last_shared_at = w->clock.steady;
        out->robots = "User-agent: *\nDisallow: /1\nCrawl-delay: 5\n";
    } else if (j->kind == JOB_ROBOTS && is_second_kind(j)) {
        *out = (reply){301, .took = out->took, .location = location};
    }
}

START_TEST(a_robots_txt_that_many_redirect_to_is_fetched_once)
{
    world w = {borrowed_robots};
    crawl(&w, 5000, 200, 0, 20 * SECOND);
    ck_assert(shared_file_requests == 1 && world_totals(&w)->skipped[SKIP_ROBOTS] == 5000 &&
              pages_of[0] >= 200L * 17);
    world_close(&w);
}
END_TEST

START_TEST(hosts_that_wait_for_another_ones_pause_hold_no_places)
{
    world w = {borrowed_robots};
    has_own_file = true;
    crawl(&w, 5000, 200, 0, 60 * SECOND);
    ck_assert(shared_file_requests >= 11 && pages_of[0] >= 200L * 54);
    world_close(&w);
}
END_TEST

TESTS(crowded_addresses_leave_places_for_other_hosts_and_still_give_pages,
      every_host_of_a_crowded_address_is_called_in_the_end,
      hosts_with_a_long_crawl_delay_give_their_places_up,
      a_host_that_hangs_on_connecting_does_not_hold_its_address,
      an_address_is_not_slowed_by_a_third_of_its_hosts,
      healthy_hosts_keep_their_rate_beside_dead_and_dripping_ones,
      a_host_that_only_drips_is_parked_after_ten_failures, a_robots_txt_that_many_redirect_to_is_fetched_once,
      hosts_that_wait_for_another_ones_pause_hold_no_places)
