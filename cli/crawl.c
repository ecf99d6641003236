#include "cli/crawl.h"

#include "base/log.h"
#include "cli/ending.h"
#include "crawler/signals.h"
#include "dashboard/dashboard.h"
#include "monitor/answer.h"
#include "notify/rules.h"
#include "settings/values.h"
#include "storage/state.h"

#define MOST_HOSTS_WITH_LOGIN 20

static const option rows[] = {
    {"serve", OPTION_TEXT, offsetof(run_options, serve), "[ADDR:]PORT", NULL,
     "Serve the dashboard while the crawl runs (see tiptoe serve)", .heading = "Watching"},
    {"token", OPTION_TEXT, offsetof(run_options, token), "TEXT", NULL,
     "What the dashboard's visitors must know (default: $TIPTOE_TOKEN)"},
    {"publish", OPTION_TEXT, offsetof(run_options, publish), "URLS", NULL,
     "Put the feed of changes on a stream of these NATS servers"},
    {"node", OPTION_TEXT, offsetof(run_options, node), "ID", NULL,
     "This node's name in the cluster (default: from the machine's name)", .heading = "As a node"},
    {"weight", OPTION_COUNT, offsetof(run_options, weight), "W", "1",
     "Its share of the hosts, against the other nodes'", 1, 100},
    {"lease", OPTION_DURATION, offsetof(run_options, lease), "S", "30",
     "How long it may fetch without hearing from NATS", SECOND, HOUR},
};

const option_table RUN_TABLE = {rows, COUNT_OF(rows)};

/* Only to catch a wrong value before any folder is made. What depends on stored values is checked later. */
bool check_given_settings(const invocation *call, error *err)
{
    json_t *values = json_deep_copy(call->settings);
    if (store_exists(call->folder) && !json_object_get(values, "robots-token"))
        json_put_text(values, "robots-token", "stored");
    settings *checked = settings_new(values, err);
    json_decref(values);
    settings_free(checked);
    return checked;
}

static int sum_up(const invocation *call, store *s, const run_result *result)
{
    error err;
    json_t *question = json_pack("{ss}", "ask", "summary"),
           *summary = monitor_answer(s, question, NULL, &err);
    json_decref(question);
    if (!summary)
        return fail_work(&err);
    buf text = {0};
    print_ending(call, result, summary, &text);
    say_lines(buf_span(&text));
    buf_free(&text);
    const json_t *seeds = json_object_get(summary, "seeds");
    bool lacks_seed = json_get_int(seeds, "count") || json_get_int(seeds, "waiting");
    bool has_failed = (!json_get_int(summary, "pages") && result->ending != ENDED_BY_ORDER) ||
                      (result->is_strict && lacks_seed);
    json_decref(summary);
    return signals_received() ? 128 + signals_received() : has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool place_credentials(invocation *call, store *s, const seed_list *seeds, error *err)
{
    const json_t *sites = seeds ? seed_list_sites(seeds) : NULL;
    txn *t = s ? txn_read(s) : NULL;
    json_t *stored = t ? stored_settings_get(t) : NULL;
    txn_abort(t);
    bool has_login = json_object_get(call->settings, "header") || json_object_get(call->settings, "user") ||
                     json_object_get(call->settings, "bearer");
    bool ok = !has_login || json_object_size(sites) <= MOST_HOSTS_WITH_LOGIN ||
              FAIL(err,
                   "--header, --user and --bearer would go to more than %d hosts. Put them in [host NAME] "
                   "sections of a --config file",
                   MOST_HOSTS_WITH_LOGIN);
    ok = ok && settings_place_credentials(call->settings, stored, sites, err);
    json_decref(stored);
    return ok;
}

static int crawl_with(invocation *call, run_plan *plan, dashboard_config *web, run_conclusion *conclude)
{
    error err;
    bool may_create = call->count || call->common.nats.urls || json_object_get(call->settings, "stay");
    if (!may_create && !store_exists(call->folder) && !plan->first_order) {
        error_set(&err, "there is no crawl in %s to resume, so give seeds: a URL, a file of them, or -",
                  call->folder);
        return fail_usage(call, &err);
    }
    if (!signals_watch(&err) ||
        (call->count && !(plan->seeds = seed_list_read(call->arguments, call->count, call->folder, &err))))
        return fail_work(&err);
    store *s = store_open(call->folder, may_create ? STORE_CREATE : STORE_WRITE, &err);
    run_result result;
    dashboard *served = NULL;
    web->store = s;
    bool ok = s && place_credentials(call, s, plan->seeds, &err) &&
              (!plan->options.serve || (served = dashboard_start(web, &err))) &&
              crawl_run(s, plan, &result, &err);
    dashboard_stop(served);
    int code = ok ? conclude(call, s, &result) : fail_work(&err);
    store_close(s);
    return code;
}

int run_crawler(invocation *call, const order *first_order, run_conclusion *conclude)
{
    error err;
    run_plan plan = {.settings = call->settings,
                     .first_order = first_order,
                     .given = call->given,
                     .nats = call->common.nats};
    dashboard_config web = {.folder = call->folder, .cluster = call->common.nats};
    alert_config alerts;
    bool ok =
        alert_config_read(&alerts, call->given, &err) && check_given_settings(call, &err) &&
        options_read(RUN_TABLE, call->given, &plan.options, &err) &&
        (!plan.options.serve || dashboard_configure(&web, plan.options.serve, plan.options.token, &err));
    alert_config_free(&alerts);
    int code = ok ? crawl_with(call, &plan, &web, conclude ? conclude : sum_up) : fail_usage(call, &err);
    seed_list_free(plan.seeds);
    return code;
}

static int run(invocation *call)
{
    return run_crawler(call, NULL, NULL);
}

const command CRAWL_COMMAND = {"crawl",
                               "[SEEDS...]",
                               0,
                               ANY_NUMBER,
                               "Crawl from seeds, or carry on with a crawl",
                               "A seed is a URL, a domain, a file of them (a list or a CSV), or - for stdin. "
                               "Stop it at any time: the same command carries on. "
                               "Settings are stored with the crawl, and a later run keeps those that it does "
                               "not give anew. --no-FLAG turns a stored flag off, "
                               "and an empty value clears a stored list.",
                               "tiptoe crawl https://example.com/\n"
                               "tiptoe crawl https://example.com/docs/ --scope prefix --dir docs\n"
                               "tiptoe crawl domains.csv --max-host-pages 100 --contact you@example.com\n"
                               "tiptoe crawl --max-pages 5000",
                               {&RUN_TABLE},
                               .takes_settings = true,
                               .takes_cluster = true,
                               .most_used = "delay contact scope exclude assets render max-pages dir",
                               .run = run};
