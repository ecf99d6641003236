#include "cli/target.h"
#include "monitor/print.h"

static int run(invocation *call)
{
    error err;
    bool as_json = false;
    if (!read_own_options(call, &as_json, &err))
        return fail_usage(call, &err);
    json_t *answer =
        target_ask(call, json_pack("{ssso}", "ask", "explain", "url", json_text(span_of(call->arguments[0]))),
                   NULL, &err);
    return answer ? print_json(answer, as_json, print_explanation) : fail_work(&err);
}

const command EXPLAIN_COMMAND = {
    "explain",
    "URL",
    1,
    1,
    "Tell what happened to a URL, and why",
    "It names the line of robots.txt or the rule that decided, and the pages that led there.",
    "tiptoe explain https://example.com/private/page",
    {&JSON_TABLE},
    .takes_cluster = true,
    .run = run};
