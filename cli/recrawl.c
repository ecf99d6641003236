#include "cli/crawl.h"

#include "cli/target.h"
#include "control/reconfigure.h"
#include "export/query.h"

static int tell_running_crawl(invocation *call, const order *o)
{
    error err;
    order_result result = {0};
    if (!target_configure_and_order(call, *o, &result, &err))
        return fail_work(&err);
    say_outcome(o, &result);
    return EXIT_SUCCESS;
}

static bool folder_is_node(const invocation *call)
{
    json_t *totals = target_folder_totals(call);
    bool is_node = json_object_get(totals, "node");
    json_decref(totals);
    return is_node;
}

static int run(invocation *call)
{
    error err;
    json_t *filters = options_pick(FILTER_TABLE, call->given);
    order o = {ORDER_RECRAWL, .filters = filters};
    /* A folder that only happens to be here must not join the cluster. */
    bool is_client = call->common.nats.urls && !folder_is_node(call);
    int code = order_check(&o, &err) && check_given_settings(call, &err)
                   ? (is_client || store_is_busy(call->folder) ? tell_running_crawl(call, &o)
                                                               : run_crawler(call, &o, NULL))
                   : fail_usage(call, &err);
    json_decref(filters);
    return code;
}

const command RECRAWL_COMMAND = {"recrawl",
                                 "",
                                 0,
                                 0,
                                 "Visit the stored URLs again, and follow what is new",
                                 "Requests are conditional, and a page that has not changed stores nothing. "
                                 "Sitemaps are read again. If the crawl is running, it does "
                                 "the visits. To keep a crawl fresh for ever, see crawl --refresh.",
                                 "tiptoe recrawl\ntiptoe recrawl --match /news/ --before 1d",
                                 {&FILTER_TABLE, &RUN_TABLE},
                                 .takes_settings = true,
                                 .takes_cluster = true,
                                 .most_used = "host match before dir",
                                 .run = run};
