#include "fetch/retry_after.h"
#include "tests/support/support.h"

START_TEST(a_date_counts_from_the_servers_clock_and_a_wait_has_a_bound)
{
    span dated =
        SPAN("Date: Fri, 01 Jan 2027 10:00:00 GMT\r\nRetry-After: Fri, 01 Jan 2027 10:02:00 GMT\r\n");
    ck_assert_int_eq(retry_after_of(dated, 0), 2 * MINUTE);
    ck_assert_int_eq(retry_after_of(SPAN("Retry-After: 99999999999999999999999\r\n"), 0), YEAR);
}
END_TEST

TESTS(a_date_counts_from_the_servers_clock_and_a_wait_has_a_bound)
