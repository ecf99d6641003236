#include "base/log.h"
#include "cli/crawl.h"
#include "cli/target.h"
#include "monitor/print.h"

static int run(invocation *call)
{
    error err;
    order_result result = {0};
    const int64_t *counts = result.counts;
    if (!check_given_settings(call, &err))
        return fail_usage(call, &err);
    if (!target_configure_and_order(call, (order){ORDER_ADD}, &result, &err))
        return fail_work(&err);
    if (result.has[RESULT_ADDED])
        say("%s added, %s known already, %s skipped%s", format_amount(counts[RESULT_ADDED], "seed").text,
            format_count(counts[RESULT_KNOWN]).text, format_count(counts[RESULT_SKIPPED]).text,
            counts[RESULT_SKIPPED] ? " (tiptoe explain URL says why)" : "");
    else
        say("the seeds have been passed to the cluster");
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
                             .run = run};
