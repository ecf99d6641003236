#include "base/log.h"
#include "cli/crawl.h"
#include "cli/target.h"
#include "monitor/print.h"

static int run(invocation *call)
{
    error err;
    if (!check_given_settings(call, &err))
        return fail_usage(call, &err);
    json_t *totals = target_add_seeds(call, &err);
    if (!totals)
        return fail_work(&err);
    if (json_object_get(totals, "added"))
        say("%s added, %s known already, %s skipped%s",
            format_amount(json_get_int(totals, "added"), "seed").text,
            format_count(json_get_int(totals, "known")).text,
            format_count(json_get_int(totals, "skipped")).text,
            json_get_int(totals, "skipped") ? " (tiptoe explain URL says why)" : "");
    else
        say("the seeds have been passed to the cluster");
    json_decref(totals);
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
