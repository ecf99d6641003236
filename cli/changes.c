#include "base/log.h"
#include "cli/target.h"
#include "export/output.h"
#include "export/query.h"

#include <unistd.h>

#define USUAL_LIMIT 50
#define EVENTS_AT_ONCE 10000

static bool write_events(const json_t *events, bool as_json, output *out, error *err)
{
    buf text = {0};
    size_t i;
    json_t *event;
    json_array_foreach (events, i, event) {
        if (as_json) {
            json_write_ascii(event, &text);
            buf_add_char(&text, '\n');
        } else {
            terminal_line(&text, "%s  %-7s  %s  (cursor %lld%s%s)", json_get_text(event, "fetched_at"),
                          json_get_text(event, "change"), json_get_text(event, "url"),
                          json_get_int(event, "cursor"), json_object_get(event, "node") ? " of " : "",
                          json_get_text(event, "node"));
        }
    }
    bool ok = output_write(out, buf_span(&text), err) && output_flush(out, err);
    buf_free(&text);
    return ok;
}

/* Leaves in *left how many more would have been listed. */
static int list_events(const invocation *call, json_t *filters, bool as_json, int64_t *left)
{
    error err;
    output out = {.fd = STDOUT_FILENO, .is_direct = true};
    bool ok = true;
    json_t *question = json_pack("{sssO}", "ask", "changes", "filters", filters);
    for (size_t count = EVENTS_AT_ONCE; ok && *left && count == EVENTS_AT_ONCE; *left -= (int64_t)count) {
        json_put_int(question, "limit", MIN(*left, EVENTS_AT_ONCE));
        json_t *answer = target_ask(call, json_incref(question), NULL, &err),
               *events = json_object_get(answer, "events");
        ok = answer && write_events(events, as_json, &out, &err);
        count = json_array_size(events);
        if (json_object_set(question, "page", json_object_get(answer, "page")) != 0)
            json_put_int(question, "until", json_get_int(json_array_get(events, count - 1), "cursor"));
        json_decref(answer);
    }
    json_decref(question);
    buf_free(&out.pending);
    return ok || out.reader_is_gone ? EXIT_SUCCESS : fail_work(&err);
}

static int run(invocation *call)
{
    error err;
    bool as_json = false;
    json_t *filters = options_pick(FILTER_TABLE, call->given);
    query *q = read_own_options(call, &as_json, &err) ? query_new(filters, &err) : NULL;
    bool has_limit = json_object_get(filters, "limit");
    int64_t left = q && has_limit ? q->limit : USUAL_LIMIT;
    int code = q ? list_events(call, filters, as_json, &left) : fail_usage(call, &err);
    if (!left && !has_limit)
        say("these are the newest %d. See --limit", USUAL_LIMIT);
    query_free(q);
    json_decref(filters);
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
                                 .takes_cluster = true,
                                 .run = run};
