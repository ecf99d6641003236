/* Pages that change at mixed rates, under --refresh and under a fixed interval with as many requests. */
#include "tests/simulation/world.h"

#include <math.h>

#define PAGES 240
#define LENGTH (120 * DAY)

typedef struct {
    usec period, next_change, visited_at, fresh;
    uint64_t version, visits;
} page;

static page pages[PAGES];

/* Changes come at random, with a mean period of their own. They depend on nothing that the crawler does. */
static usec wait_for_change(const page *p)
{
    uint64_t noise = hash_of((span){(const char *)&p->version, sizeof p->version}, (uint64_t)(p - pages));
    return (usec)(-log((double)(noise % 1000000 + 1) / 1000001) * (double)p->period);
}

static void visit(page *p, usec now)
{
    p->fresh += p->visited_at ? MIN(now, p->next_change) - p->visited_at : 0;
    for (; p->next_change <= now; p->next_change += wait_for_change(p))
        p->version++;
    p->visited_at = now;
    p->visits++;
}

static void changing_site(world *w, const job *j, reply *out)
{
    if (j->kind == JOB_ROBOTS)
        return;
    visit(&pages[page_number(j)], w->clock.steady);
    out->content += pages[page_number(j)].version;
}

static void reset_pages(void)
{
    static const usec periods[] = {12 * HOUR, 3 * DAY, 14 * DAY, 90 * DAY, YEAR, 10 * YEAR};
    for (int i = 0; i < PAGES; i++)
        pages[i] = (page){periods[(size_t)i % COUNT_OF(periods)]};
}

/* The share of the time for which the stored copy was the page. */
static double freshness(void)
{
    double sum = 0;
    for (page *p = pages; p < pages + PAGES; p++) {
        visit(p, HOUR + LENGTH);
        sum += (double)p->fresh / (double)LENGTH;
    }
    return sum / PAGES;
}

START_TEST(refresh_is_fresher_than_a_fixed_interval_of_the_same_cost)
{
    world w = {changing_site};
    reset_pages();
    world_open(&w, "{'refresh':'6h..30d'}");
    for (int i = 0; i < PAGES; i++)
        world_seed(&w, 0, "http://h1.test/%d", i);
    ck_assert(!world_run(&w, LENGTH));
    ck_assert_uint_gt(pages[0].visits, 5 * pages[5].visits);
    double adaptive = freshness();
    int64_t requests = w.requests;
    world_close(&w);

    reset_pages();
    usec interval = LENGTH / (requests / PAGES + 1);
    for (usec time = HOUR; time < HOUR + LENGTH; time += interval)
        for (int i = 0; i < PAGES; i++)
            visit(&pages[i], time);
    double fixed = freshness();
    printf("freshness with %lld requests: %.1f%% by --refresh, %.1f%% by a fixed %s\n", (long long)requests,
           100 * adaptive, 100 * fixed, format_duration(interval).text);
    ck_assert(adaptive > fixed);
}
END_TEST

TESTS(refresh_is_fresher_than_a_fixed_interval_of_the_same_cost)
