#include "schedule/politeness.h"
#include "schedule/scheduler.h"
#include "tests/support/support.h"

#define START HOUR

/* One host with no pause, and two turns. */
static scheduler *with_turns(turn turns[2], usec expires)
{
    scheduler *s = scheduler_new(&(scheduler_config){1, 1, 1});
    unsigned place = scheduler_enter(s, 1, &(pace){0}, NO_PLACE);
    turns[0] = (turn){.next = &turns[1], .expires = expires};
    turns[1] = (turn){.expires = expires};
    scheduler_feed(s, place, turns, START);
    scheduler_resume(s, place, &(place_terms){.is_local = true}, START);
    return s;
}

START_TEST(a_turn_that_has_outlived_its_robots_txt_is_handed_back)
{
    turn turns[2];
    scheduler *s = with_turns(turns, START + SECOND);
    ck_assert(scheduler_take(s, 0, START + SECOND, &(usec){0})->failure == FAILURE_WITHDRAWN);
    scheduler_free(s);
}
END_TEST

START_TEST(a_large_reply_is_paid_for_before_the_next_request)
{
    turn turns[2];
    usec ask_again = 0;
    scheduler *s = with_turns(turns, NEVER);
    scheduler_set_limits(s, 0, 100000);
    turn *first = scheduler_take(s, 0, START, &ask_again);
    first->wire_bytes = 1000000;
    scheduler_finish(s, first, START);
    ck_assert(!scheduler_take(s, 0, START, &ask_again) && ask_again >= START + 9 * SECOND);
    ck_assert(scheduler_take(s, 0, START + 10 * SECOND, &ask_again) == &turns[1]);
    scheduler_free(s);
}
END_TEST

START_TEST(a_request_that_connects_after_its_lease_does_not_leave)
{
    turn turns[2];
    slot_set all;
    memset(&all, 0xff, sizeof all);
    scheduler *s = with_turns(turns, NEVER);
    scheduler_set_lease(s, &all, START + SECOND, 0);
    const turn *first = scheduler_take(s, 0, START, &(usec){0});
    ck_assert(first && !scheduler_sending(s, first, &(ip_address){0}, START + SECOND));
    scheduler_free(s);
}
END_TEST

START_TEST(after_a_failure_a_host_waits_for_the_frontier)
{
    turn turns[2];
    usec ask_again = 0;
    scheduler *s = with_turns(turns, NEVER);
    turn *first = scheduler_take(s, 0, START, &ask_again);
    first->failure = FAILURE_TIMEOUT;
    scheduler_finish(s, first, START);
    ck_assert(first->is_urgent && !scheduler_take(s, 0, START + DAY, &ask_again));
    scheduler_free(s);
}
END_TEST

START_TEST(errors_lengthen_the_pause_and_successes_shorten_it)
{
    pace p = {0};
    const usec pauses[] = {2 * SECOND, 4 * SECOND, 8 * SECOND, 8 * SECOND, 4 * SECOND, 2 * SECOND, SECOND};
    for (size_t i = 0; i < COUNT_OF(pauses); i++) {
        pace_note_end(&p, SECOND, START,
                      i < 4 ? &(pace_event){true, FAILURE_STATUS, 500} : &(pace_event){true, .status = 200});
        ck_assert_int_eq(pace_pause(&p, SECOND), pauses[i]);
    }
}
END_TEST

TESTS(a_turn_that_has_outlived_its_robots_txt_is_handed_back,
      a_large_reply_is_paid_for_before_the_next_request,
      a_request_that_connects_after_its_lease_does_not_leave, after_a_failure_a_host_waits_for_the_frontier,
      errors_lengthen_the_pause_and_successes_shorten_it)
