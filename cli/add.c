#include "cli/crawl.h"
#include "cli/target.h"

static int run(invocation *call)
{
    error err;
    order_result result = {0};
    if (!check_given_settings(call, &err))
        return fail_usage(call, &err);
    if (!target_configure_and_order(call, (order){ORDER_ADD}, &result, &err))
        return fail_work(&err);
    say_outcome(&(order){ORDER_ADD}, &result);
    return EXIT_SUCCESS;
}

const command ADD_COMMAND = {"add",
                             "SEEDS...",
                             1,
                             ANY_NUMBER,
                             "Queue seeds without fetching them",
                             "It makes the crawl if there is none. A crawl that is running takes the seeds "
                             "at once. Settings are stored, as by crawl.",
                             "tiptoe add more.txt\ntiptoe add https://example.com/new --dir news",
                             .takes_settings = true,
                             .takes_cluster = true,
                             .most_used = "dir",
                             .run = run};
