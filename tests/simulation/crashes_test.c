/* Thousands of hosts that answer at random, through crashes, restarts and jumps of the wall clock. */
#include "tests/simulation/world.h"

#define HOSTS 3000
#define PAGES 8
#define ADDRESSES 700
#define DELAY (2 * SECOND)
#define ADDRESS_DELAY (DELAY / 10)
#define STARVED (90 * MINUTE)

static struct {
    usec started, ended, hold, crawl_delay;
    usec promised_hold, promised_delay; /* They count once the reply that tells of them has arrived. */
    bool knows_robots;
    unsigned answered;
} hosts[HOSTS];
static usec last_at_address[ADDRESSES];

static void settle_promises(int number, usec now)
{
    bool has_arrived = hosts[number].ended <= now;
    if (has_arrived) {
        hosts[number].hold = MAX(hosts[number].hold, hosts[number].promised_hold);
        hosts[number].crawl_delay = MAX(hosts[number].crawl_delay, hosts[number].promised_delay);
    }
    hosts[number].promised_hold = hosts[number].promised_delay = 0;
    hosts[number].ended = MIN(hosts[number].ended, now);
}

static void check_manners(const world *w, const job *j, int number)
{
    usec now = w->clock.steady;
    uint64_t address;
    memcpy(&address, j->turn.addresses.items[0].bytes + 8, sizeof address);
    require(now >= hosts[number].ended, "two requests at once to host %d", number);
    settle_promises(number, now);
    require(now >= hosts[number].ended + MAX(DELAY, hosts[number].crawl_delay), "a broken pause on host %d",
            number);
    require(now >= hosts[number].hold, "a broken Retry-After on host %d", number);
    require(now >= last_at_address[address] + ADDRESS_DELAY, "a broken address delay for host %d", number);
    require(j->kind == JOB_ROBOTS || (hosts[number].knows_robots && !strstr(j->text, "/private")),
            "%s is not allowed", j->text);
    require(hosts[number].started || now < HOUR + STARVED, "host %d has starved", number);
    last_at_address[address] = hosts[number].started = now;
}

static void answer_well(const job *j, int number, reply *out)
{
    if (j->kind == JOB_ROBOTS) {
        out->robots = number % 10 ? "User-agent: *\nDisallow: /private\n"
                                  : "User-agent: *\nDisallow: /private\nCrawl-delay: 45\n";
        hosts[number].promised_delay = number % 10 ? 0 : 45 * SECOND;
        hosts[number].knows_robots = true;
        return;
    }
    hosts[number].answered |= 1U << page_number(j);
    for (int page = 0; page < PAGES; page++)
        reply_link(out, "http://h%d.test/%d", page % 2 ? number : (number * 7 + 1) % HOSTS, page);
    reply_link(out, "/private");
}

static void random_site(world *w, const job *j, reply *out)
{
    int number = host_number(j);
    check_manners(w, j, number);
    out->took = (usec)(1 + chance(3000)) * MILLISECOND;
    hosts[number].ended = w->clock.steady + out->took;
    uint64_t luck = chance(100);
    if (luck < 3) {
        out->status = 429;
        out->retry_after = (usec)chance(900) * SECOND;
        hosts[number].promised_hold = hosts[number].ended + out->retry_after;
    } else if (luck < 6) {
        out->status = 500;
    } else if (luck < 10) {
        out->failure = luck < 8 ? FAILURE_TIMEOUT : luck < 9 ? FAILURE_UNREACHABLE : FAILURE_CLOSED;
    } else {
        answer_well(j, number, out);
    }
}

static failure random_dns(world *w, span name)
{
    (void)w, (void)name;
    return chance(50) ? FAILURE_NONE : FAILURE_DNS;
}

START_TEST(no_pause_is_broken_no_host_starves_and_no_url_is_lost)
{
    world w = {random_site, random_dns, .places = 400, .connections = 150, .addresses = ADDRESSES};
    world_open(&w, "{'delay':'2','retries':'12'}");
    for (int number = 0; number < HOSTS; number++)
        world_seed(&w, (int)chance(3), "http://h%d.test/0", number);
    world_restart(&w, false, 0, "{}");
    int restarts = 0;
    for (bool has_ended;
         !(has_ended = world_run(&w, (usec)chance(40000) * MILLISECOND)) || world_totals(&w)->queued;
         restarts++) {
        require(w.clock.steady < 30 * DAY, "it never ends");
        bool crashes = chance(3);
        for (int number = 0; crashes && number < HOSTS; number++)
            settle_promises(number, w.clock.steady);
        w.clock.wall += ((usec)chance(3) - 1) * (usec)chance(30) * DAY;
        world_restart(&w, crashes, has_ended ? 5 * MINUTE : (usec)chance(1500) * MILLISECOND, "{}");
    }
    printf("frontier simulation: %lld requests and %d restarts\n", (long long)w.requests, restarts);
    for (int number = 0; number < HOSTS; number++)
        require(hosts[number].answered == (1U << PAGES) - 1, "host %d lacks a page", number);
    const url_totals *totals = world_totals(&w);
    ck_assert(totals->pages == (int64_t)HOSTS * PAGES && totals->skipped[SKIP_ROBOTS] == HOSTS &&
              !totals->failed && restarts > 20);
    world_close(&w);
}
END_TEST

static int64_t served[40];

static void endless_site(world *w, const job *j, reply *out)
{
    (void)w;
    served[host_number(j)]++;
    reply_link(out, "/%d", 2 * page_number(j) + 1);
    reply_link(out, "/%d", 2 * page_number(j) + 2);
}

START_TEST(hosts_without_end_share_few_places)
{
    world w = {endless_site, .places = 4};
    world_open(&w, "{}");
    for (int number = 0; number < (int)COUNT_OF(served); number++)
        world_seed(&w, 0, "http://h%d.test/0", number);
    world_run(&w, HOUR);
    for (size_t number = 0; number < COUNT_OF(served); number++)
        require(served[number] > 200 && served[number] < 500, "host %zu had %lld turns", number,
                (long long)served[number]);
    world_close(&w);
}
END_TEST

TESTS(no_pause_is_broken_no_host_starves_and_no_url_is_lost, hosts_without_end_share_few_places)
