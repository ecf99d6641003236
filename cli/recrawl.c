#include "cli/crawl.h"

#include "base/log.h"
#include "cli/target.h"
#include "monitor/print.h"

static int tell_running_crawl(const invocation *call, json_t *order)
{
    error err;
    json_t *totals = target_configure(call, &err) ? target_order(call, json_incref(order), &err) : NULL;
    json_decref(order);
    if (!totals)
        return fail_work(&err);
    say("the running crawl will visit the URLs again");
    json_decref(totals);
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
    query *checked = query_new(filters, &err);
    json_t *order = json_pack("{ssso}", "do", "recrawl", "filters", filters);
    bool ok = checked && check_given_settings(call, &err);
    query_free(checked);
    if (!ok) {
        json_decref(order);
        return fail_usage(call, &err);
    }
    /* A folder that only happens to be here must not join the cluster. */
    bool is_client = call->common.nats.urls && !folder_is_node(call);
    return is_client || store_is_busy(call->folder) ? tell_running_crawl(call, order)
                                                    : run_crawler(call, order);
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
                                 .run = run};
