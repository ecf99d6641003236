#include "base/log.h"
#include "cli/target.h"
#include "monitor/print.h"

typedef struct {
    const json_t *hosts, *reasons;
} retry_options;

static const option rows[] = {
    {"host", OPTION_LIST, offsetof(retry_options, hosts), "HOST", NULL, "Only on this host"},
    {"reason", OPTION_LIST, offsetof(retry_options, reasons), "WORD", NULL,
     "Only this kind: timeout, broken, coding, too-large, status; or an HTTP status, such as 403"},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static bool check_reasons(const json_t *reasons, error *err)
{
    const char *reason;
    EACH_TEXT (reasons, reason)
        if (!failure_by_name(span_of(reason)) && !(strlen(reason) == 3 && span_is_digits(span_of(reason))))
            return FAIL(err,
                        "--reason is timeout, broken, coding, too-large, status or an HTTP status, not '%s'",
                        reason);
    return true;
}

static int run(invocation *call)
{
    error err;
    retry_options o = {0};
    json_t *filters = options_pick((option_table){rows, 1}, call->given);
    query *checked =
        read_own_options(call, &o, &err) && check_reasons(o.reasons, &err) ? query_new(filters, &err) : NULL;
    json_t *order = json_pack("{sssosO*}", "do", "retry", "filters", filters, "reasons", o.reasons);
    if (!checked) {
        json_decref(order);
        return fail_usage(call, &err);
    }
    query_free(checked);
    json_t *totals = target_order(call, order, &err);
    if (!totals)
        return fail_work(&err);
    if (json_object_get(totals, "queued"))
        say("%s URLs are queued again, and %s parked hosts may be tried at once",
            format_count(json_get_int(totals, "queued")).text,
            format_count(json_get_int(totals, "unparked")).text);
    json_decref(totals);
    return EXIT_SUCCESS;
}

const command RETRY_COMMAND = {
    "retry",
    "",
    0,
    0,
    "Queue failed URLs again, and wake parked hosts",
    "tiptoe crawl then fetches them, or the crawl that is running does. A pause that a host has asked for "
    "still holds.",
    "tiptoe retry\ntiptoe retry --host example.com --reason timeout\ntiptoe retry --reason 403",
    {&OWN},
    .is_order = true,
    .takes_cluster = true,
    .run = run};
