#include "base/log.h"
#include "cli/target.h"

#define USUAL_LIMIT 50

static int print_events(const json_t *events, bool as_json)
{
    buf text = {0};
    size_t i;
    json_t *event;
    json_array_foreach (events, i, event) {
        if (as_json) {
            json_write_ascii(event, &text);
            buf_add_char(&text, '\n');
        } else {
            terminal_line(&text, "%s  %-7s  %s  (cursor %lld)", json_get_text(event, "fetched_at"),
                          json_get_text(event, "change"), json_get_text(event, "url"),
                          json_get_int(event, "cursor"));
        }
    }
    return print_and_free(&text);
}

static int run(invocation *call)
{
    error err;
    bool as_json = false;
    json_t *filters = options_pick(FILTER_TABLE, call->given);
    query *q = read_own_options(call, &as_json, &err) ? query_new(filters, &err) : NULL;
    json_int_t limit = q && json_object_get(filters, "limit") ? q->limit : USUAL_LIMIT;
    json_t *question = json_pack("{sssosI}", "ask", "changes", "filters", filters, "limit", limit);
    if (!q) {
        json_decref(question);
        return fail_usage(call, &err);
    }
    query_free(q);
    json_t *answer = target_ask(call, question, NULL, &err);
    if (!answer)
        return fail_work(&err);
    const json_t *events = json_object_get(answer, "events");
    int code = print_events(events, as_json);
    if (json_array_size(events) == USUAL_LIMIT && !json_object_get(call->given, "limit"))
        say("these are the newest %d. See --limit", USUAL_LIMIT);
    json_decref(answer);
    return code;
}

const command CHANGES_COMMAND = {"changes",
                                 "",
                                 0,
                                 0,
                                 "List the pages that are new, changed or gone, newest first",
                                 "\"markup\" means that only tags or scripts changed, and not the text. "
                                 "Without --limit it lists 50. For a pipeline, see export --since.",
                                 "tiptoe changes\ntiptoe changes --host example.com --after 1d --limit none",
                                 {&JSON_TABLE, &FILTER_TABLE},
                                 .run = run};
