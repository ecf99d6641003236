#include "cli/target.h"
#include "export/output.h"
#include "monitor/print.h"

#include <unistd.h>

typedef struct {
    bool json, watch;
    const char *host;
} status_options;

static const option rows[] = {
    {"json", OPTION_FLAG, offsetof(status_options, json), NULL, NULL, "As one line of JSON"},
    {"watch", OPTION_FLAG, offsetof(status_options, watch), NULL, NULL,
     "Show it anew each second, until Ctrl-C"},
    {"host", OPTION_TEXT, offsetof(status_options, host), "HOST", NULL,
     "One host: its pause and why, robots.txt, address and next URLs"},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static json_t *ask(const invocation *call, const status_options *o, error *err)
{
    return target_ask(
        call, json_pack("{ssso}", "ask", o->host ? "host" : "status", "host", json_text(span_of(o->host))),
        NULL, err);
}

/* Each line is written over the old one, so that nothing flickers. */
static void add_frame(span text, buf *out)
{
    buf_add_text(out, "\033[H");
    while (text.len) {
        buf_add(out, span_line(&text));
        buf_add_text(out, "\033[K\n");
    }
    buf_add_text(out, "\033[J");
}

static int watch(const invocation *call, const status_options *o)
{
    error err;
    output out = {.fd = STDOUT_FILENO, .is_direct = true};
    buf text = {0};
    for (json_t *answer; (answer = ask(call, o, &err)); sleep(1)) {
        text.len = 0;
        (o->json ? json_write_ascii : o->host ? print_host : print_status)(answer, &text);
        json_decref(answer);
        buf_add_char(&text, '\n');
        if (isatty(STDOUT_FILENO) && !o->json)
            add_frame(buf_span(&text), &out.pending);
        else
            buf_add(&out.pending, buf_span(&text));
        if (!output_flush(&out, &err))
            break;
    }
    buf_free(&text);
    buf_free(&out.pending);
    return out.reader_is_gone ? EXIT_SUCCESS : fail_work(&err);
}

static int run(invocation *call)
{
    error err;
    status_options o = {0};
    if (!read_own_options(call, &o, &err))
        return fail_usage(call, &err);
    if (o.watch)
        return watch(call, &o);
    json_t *answer = ask(call, &o, &err);
    return answer ? print_json(answer, o.json, o.host ? print_host : print_status) : fail_work(&err);
}

const command STATUS_COMMAND = {
    "status",
    "",
    0,
    0,
    "Show totals, the rate and what limits it, and the busiest and stuck hosts",
    NULL,
    "tiptoe status\ntiptoe status --watch\ntiptoe status --host example.com\ntiptoe status --json",
    {&OWN},
    .takes_cluster = true,
    .run = run};
