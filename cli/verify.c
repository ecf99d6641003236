#include "base/log.h"
#include "cli/command.h"
#include "maintenance/repair.h"
#include "monitor/print.h"

#define MOST_NAMED 10000

static const option rows[] = {
    {"repair", OPTION_FLAG, 0, NULL, NULL, "Drop what is damaged, and queue its URLs again"}};
static const option_table OWN = {rows, COUNT_OF(rows)};

typedef struct {
    buf text, kept;
    uint64_t count;
    bool keeps;
} findings;

static void on_finding(void *context, const finding *what)
{
    findings *all = context;
    buf key = {0};
    buf_add_hex(&key, what->key);
    if (all->count++ < MOST_NAMED && what->url.len)
        terminal_line(&all->text, "%.*s: %s", SPAN_ARG(what->url), what->text);
    else if (all->count <= MOST_NAMED)
        terminal_line(&all->text, "%s%s%s: %s", table_name(what->table), key.len ? " " : "", buf_text(&key),
                      what->text);
    buf_free(&key);
    if (all->keeps)
        finding_encode(what, &all->kept);
}

static int verify(store *s, bool repairs)
{
    error err;
    findings all = {.keeps = repairs};
    audit_totals totals;
    uint64_t requeued = 0;
    bool ok = audit_store(s, on_finding, &all, &totals, &err);
    int code = print_and_free(&all.text);
    ok = ok && (!repairs || !totals.findings || repair_store(s, buf_span(&all.kept), &requeued, &err));
    buf_free(&all.kept);
    if (!ok)
        return fail_work(&err);
    say("checked %s URLs, %s fetches and %s of bodies: %s%s", format_count((int64_t)totals.urls).text,
        format_count((int64_t)totals.fetches).text, format_bytes(totals.body_bytes).text,
        totals.findings ? format_count((int64_t)totals.findings).text : "",
        totals.findings ? " faults" : "all is well");
    if (totals.findings && repairs)
        say("repaired. %s URLs are queued again, and tiptoe crawl fetches them",
            format_count((int64_t)requeued).text);
    else if (totals.findings)
        say("tiptoe verify --repair drops what is damaged, and queues its URLs again");
    return totals.findings && !repairs ? EXIT_FAILURE : code;
}

static int run(invocation *call)
{
    error err;
    bool repairs = false;
    if (!read_own_options(call, &repairs, &err))
        return fail_usage(call, &err);
    store *s = store_open(call->folder, repairs ? STORE_SWEEP : STORE_READ, &err);
    int code = s ? verify(s, repairs) : fail_work(&err);
    store_close(s);
    return code;
}

const command VERIFY_COMMAND = {"verify",
                                "",
                                0,
                                0,
                                "Check every checksum, and each table against the others",
                                "It names each damaged record, and exits 1 if there are any. It works while "
                                "the crawl runs; --repair does not.",
                                "tiptoe verify\ntiptoe verify --repair",
                                {&OWN},
                                .run = run};
