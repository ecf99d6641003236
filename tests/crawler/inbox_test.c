#include "crawler/inbox.h"
#include "tests/support/support.h"

START_TEST(a_full_inbox_takes_jobs_without_waiting_for_the_writer)
{
    inbox *in = inbox_new(KIB);
    for (int i = 0; i < 50; i++) {
        job *j = job_new(JOB_PAGE, SPAN("http://a.test"), SPAN("/"));
        buf_add_zeros(&j->body, MIB);
        inbox_put(in, j);
    }
    ck_assert(!inbox_has_room(in));
    bool was_full;
    int count = 0;
    job *jobs = inbox_take(in, 0, &was_full);
    for (const job *j = jobs; j; j = j->next)
        count++;
    ck_assert(count == 50 && was_full && inbox_has_room(in));
    job_free_list(jobs);
    inbox_free(in);
}
END_TEST

TESTS(a_full_inbox_takes_jobs_without_waiting_for_the_writer)
