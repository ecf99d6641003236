#include "base/log.h"
#include "cli/command.h"
#include "maintenance/repair.h"
#include "monitor/print.h"

#define MOST_NAMED 10000

static const option rows[] = {
    {"repair", OPTION_FLAG, 0, NULL, NULL, "Save all that can be read, and queue the rest again"}};
static const option_table OWN = {rows, COUNT_OF(rows)};

typedef struct {
    buf text;
    uint64_t count;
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
}

static void tell_totals(const audit_totals *totals)
{
    say("checked %s, %s and %s of bodies: %s", format_amount((int64_t)totals->urls, "URL").text,
        format_amount((int64_t)totals->fetches, "record").text, format_bytes(totals->body_bytes).text,
        totals->findings ? format_amount((int64_t)totals->findings, "fault").text : "all is well");
}

static int verify(const char *folder)
{
    error err;
    findings all = {0};
    audit_totals totals;
    store *s = store_open(folder, STORE_READ, &err);
    bool ok = s && audit_store(s, &(audit_listener){on_finding, &all}, &totals, &err);
    store_close(s);
    int code = print_and_free(&all.text);
    if (!ok)
        return fail_work(&err);
    tell_totals(&totals);
    if (totals.findings)
        say("tiptoe verify --repair drops what is damaged, and queues its URLs again");
    return totals.findings ? EXIT_FAILURE : code;
}

static int repair(const char *folder)
{
    error err;
    findings all = {0};
    repair_result result;
    bool ok = repair_crawl(folder, &(audit_listener){on_finding, &all}, &result, &err);
    int code = print_and_free(&all.text);
    if (!ok)
        return fail_work(&err);
    tell_totals(&result.found);
    if (result.salvage.damaged_pages)
        say("the file had %s, so it is written anew. The old one is damaged.mdb, which you may delete",
            format_amount((int64_t)result.salvage.damaged_pages, "damaged page").text);
    if (result.salvage.may_lack_last_commit || result.salvage.has_lost_meta)
        say("its last change may be lost. tiptoe config shows the settings and blocks that it has");
    if (result.has_lost_settings)
        say("its settings and blocks are lost, so it is paused. Give them again, and then run tiptoe resume");
    if (result.found.findings)
        say("repaired, with %s queued. Run tiptoe crawl with its seeds, since a seed that nothing links to "
            "may be lost",
            format_amount(result.queued, "URL").text);
    return code;
}

static int run(invocation *call)
{
    error err;
    bool repairs = false;
    if (!read_own_options(call, &repairs, &err))
        return fail_usage(call, &err);
    return (repairs ? repair : verify)(call->folder);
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
