#include "export/export.h"

#include "base/log.h"
#include "cli/help.h"
#include "cli/target.h"
#include "monitor/print.h"

static void list_fields(buf *out)
{
    buf_printf(out, "\nFields (the usual ones are %s):\n", JSONL_FORMAT.fields);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        help_row(out, FIELDS[i].name, FIELDS[i].help);
}

static int tell(const query *q, const export_counts *counts)
{
    if (q->purpose)
        say("%s pages were left out, because their publishers object to that use",
            format_count(counts->objecting).text);
    if (q->near_duplicates)
        say("%s near duplicates were %s", format_count(counts->near_duplicates).text,
            q->near_duplicates == NEAR_DROP ? "left out" : "marked");
    if (counts->without_text)
        say("%s pages have no text; their field text_error says why",
            format_count(counts->without_text).text);
    if (!counts->rows && !counts->objecting && !q->is_feed)
        say("there was nothing to export%s", json_object_size(q->given)
                                                 ? " under those options"
                                                 : ". tiptoe status shows what the crawl holds");
    if (counts->damaged)
        say("%s damaged pages were left out. tiptoe verify --repair has them fetched again",
            format_count(counts->damaged).text);
    return counts->damaged ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int export_with(const invocation *call, export_plan *plan)
{
    error err;
    export_counts counts = {0};
    if (plan->query->is_feed && (json_array_size(call->common.folders) > 1 || call->common.nats.urls)) {
        error_set(&err, "a cursor belongs to one folder, so --since and --follow take one --dir. For a "
                        "cluster's feed, see crawl --publish");
        return fail_usage(call, &err);
    }
    source *from = target_source(call, &plan->selection, &err);
    if (!from)
        return fail_work(&err);
    bool ok = export_run(plan, from, &counts, &err);
    from->close(from);
    return !ok                                ? fail_work(&err)
           : plan->context.out.reader_is_gone ? EXIT_SUCCESS
                                              : tell(plan->query, &counts);
}

static int run(invocation *call)
{
    error err;
    export_plan plan;
    int code = export_plan_make(&plan, call->given, &err) ? export_with(call, &plan) : fail_usage(call, &err);
    export_plan_free(&plan);
    return code;
}

const command EXPORT_COMMAND = {
    "export",
    "",
    0,
    0,
    "Write the pages as JSON Lines, CSV, Markdown, WARC, WACZ or files",
    "By default, each distinct page once, in its latest version. It works while the crawl runs. Several "
    "--dir are merged.",
    "tiptoe export > pages.jsonl\ntiptoe export --fields url,title,markdown --main-content --for ai-input\n"
    "tiptoe export --format markdown --output notes\ntiptoe export --output site.wacz\ntiptoe export "
    "--format skipped\n"
    "tiptoe export --since 0 --follow",
    {&EXPORT_TABLE, &FILTER_TABLE},
    .takes_cluster = true,
    .takes_many_folders = true,
    .more_help = list_fields,
    .run = run};
