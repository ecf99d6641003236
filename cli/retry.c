#include "cli/target.h"

typedef struct {
    const json_t *hosts, *reasons;
} retry_options;

static const option rows[] = {
    {"host", OPTION_LIST, offsetof(retry_options, hosts), "HOST", NULL, "Only on this host"},
    {"reason", OPTION_LIST, offsetof(retry_options, reasons), "WORD", NULL,
     "Only this kind: timeout, broken, coding, too-large, status; or an HTTP status, such as 403"},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static int run(invocation *call)
{
    json_t *filters = options_pick((option_table){rows, 1}, call->given);
    return give_order(
        call, (order){ORDER_RETRY, .filters = filters, .reasons = json_object_get(call->given, "reason")},
        filters);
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
