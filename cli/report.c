#include "cli/target.h"
#include "monitor/print_report.h"

typedef struct {
    bool json;
    int64_t limit;
} report_options;

static const option rows[] = {
    {"json", OPTION_FLAG, offsetof(report_options, json), NULL, NULL, "As one line of JSON"},
    {"limit", OPTION_COUNT, offsetof(report_options, limit), "N", "50", "Most items in each list, or none"},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static int run(invocation *call)
{
    error err;
    report_options o = {0};
    if (!read_own_options(call, &o, &err))
        return fail_usage(call, &err);
    json_t *answer =
        target_ask(call, json_pack("{sssI}", "ask", "report", "limit", (json_int_t)o.limit), NULL, &err);
    return answer ? print_json(answer, o.json, print_report) : fail_work(&err);
}

const command REPORT_COMMAND = {
    "report",
    "",
    0,
    0,
    "List broken links, faulty titles, redirects, duplicates, and each seed's outcome",
    NULL,
    "tiptoe report\ntiptoe report --json --limit none",
    {&OWN},
    .takes_cluster = true,
    .run = run};
