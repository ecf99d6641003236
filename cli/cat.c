#include "base/log.h"
#include "cli/target.h"
#include "storage/urls.h"

#include <unistd.h>

static const option rows[] = {
    {"at", OPTION_TIME, 0, "TIME", NULL, "The version of that time: 2026-03-01T12:00Z, or 2h (ago)"}};
static const option_table OWN = {rows, COUNT_OF(rows)};

/* In a cluster, each hop of a chain may lie on another node. */
static void follow_across_nodes(const invocation *call, json_t *typed)
{
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        json_t *story =
            target_ask(call, json_pack("{sssO}", "ask", "explain", "url", typed), NULL, &(error){""});
        span target =
            json_span(json_object_get(json_array_get(json_object_get(story, "visits"), 0), "redirect"));
        bool moves = target.len;
        if (moves)
            json_string_setn(typed, target.ptr, target.len);
        json_decref(story);
        if (!moves)
            break;
    }
}

static int run(invocation *call)
{
    error err;
    usec at = 0;
    if (!read_own_options(call, &at, &err))
        return fail_usage(call, &err);
    buf body = {0}, safe = {0};
    json_t *typed = json_text(span_of(call->arguments[0]));
    if (call->common.nats.urls && !at)
        follow_across_nodes(call, typed);
    json_t *answer = target_ask(
        call, json_pack("{sssosI}", "ask", "body", "url", typed, "at", (json_int_t)at), &body, &err);
    if (!answer) {
        buf_free(&body);
        return fail_work(&err);
    }
    if (!status_is_success((int)json_get_int(answer, "status")))
        say("this is the body of a reply with status %lld", json_get_int(answer, "status"));
    json_decref(answer);
    if (isatty(STDOUT_FILENO)) {
        terminal_escape_lines(&safe, buf_span(&body));
        buf_swap(&body, &safe);
        buf_free(&safe);
    }
    return print_and_free(&body);
}

const command CAT_COMMAND = {
    "cat",
    "URL",
    1,
    1,
    "Write the body of one page",
    "It is decompressed, and otherwise as it was served. Stored redirects are followed.",
    "tiptoe cat https://example.com/\ntiptoe cat https://example.com/ --at 2026-03-01",
    {&OWN},
    .takes_cluster = true,
    .run = run};
