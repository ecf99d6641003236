#include "export/export.h"

#include "base/log.h"
#include "cli/help.h"
#include "cli/target.h"
#include "control/remote_source.h"
#include "monitor/print.h"

static void list_fields(buf *out)
{
    buf_printf(out, "\nFields (the usual ones are %s):\n", JSONL_FORMAT.fields);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        help_row(out, FIELDS[i].name, FIELDS[i].help);
}

static size_t count_nodes_with_pages(const json_t *nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        count += json_get_int(json_array_get(nodes, i), "stored") > 0;
    return count;
}

static void tell_what_is_lacking(const invocation *call, const export_plan *plan)
{
    json_t *totals = call->common.nats.urls ? NULL : target_folder_totals(call);
    size_t nodes = count_nodes_with_pages(json_object_get(totals, "nodes")) +
                   count_nodes_with_pages(json_object_get(totals, "absent_nodes"));
    if (nodes > json_array_size(call->common.folders))
        say("this is only a part of a cluster's crawl, whose pages lie on %zu nodes. For all of it, give "
            "each "
            "node's folder as a --dir, or --cluster while they run",
            nodes);
    if ((plan->format == &WACZ_FORMAT || plan->format == &MIRROR_FORMAT) &&
        json_is_false(json_object_get(totals, "assets")))
        say("the crawl had no --assets, so its pages show without their images, styles and scripts");
    json_decref(totals);
}

static int tell(const invocation *call, const export_plan *plan, const export_counts *counts)
{
    const query *q = plan->query;
    if (counts->rows && q->output && strcmp(q->output, "-") != 0)
        say("wrote %s to %s", format_amount(counts->rows, "URL").text, q->output);
    tell_what_is_lacking(call, plan);
    if (q->purpose)
        say("left out %s whose publishers object to that use", format_amount(counts->objecting, "page").text);
    if (q->near_duplicates)
        say("%s %s", q->near_duplicates == NEAR_DROP ? "left out" : "marked",
            format_amount(counts->near_duplicates, "near duplicate").text);
    if (counts->without_text)
        say("%s gave no text; the field text_error says why",
            format_amount(counts->without_text, "page").text);
    if (!counts->rows && !counts->objecting && !q->is_feed)
        say("there was nothing to export%s", json_object_size(q->given)
                                                 ? " under those options"
                                                 : ". tiptoe status shows what the crawl holds");
    if (counts->damaged)
        say("left out %s. tiptoe verify --repair has them fetched again",
            format_amount(counts->damaged, "damaged page").text);
    return counts->damaged ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int export_with(const invocation *call, export_plan *plan)
{
    error err;
    export_counts counts = {0};
    remote *cluster = call->common.nats.urls ? remote_open(&call->common.nats, false, &err) : NULL;
    source *from = cluster                  ? remote_source(cluster, &plan->selection, &err)
                   : call->common.nats.urls ? NULL
                                            : source_of_folders(call->common.folders, &plan->selection, &err);
    bool ok = from && export_run(plan, from, &counts, &err);
    if (from)
        from->close(from);
    remote_close(cluster);
    return !ok                                ? fail_work(&err)
           : plan->context.out.reader_is_gone ? EXIT_SUCCESS
                                              : tell(call, plan, &counts);
}

static int run(invocation *call)
{
    error err;
    export_plan plan;
    bool is_merged = json_array_size(call->common.folders) > 1 || call->common.nats.urls;
    int code = export_plan_make(&plan, call->given, is_merged, &err) && export_check_output(&plan, &err)
                   ? export_with(call, &plan)
                   : fail_usage(call, &err);
    export_plan_free(&plan);
    return code;
}

const command EXPORT_COMMAND = {
    "export",
    "",
    0,
    0,
    "Write the pages as JSON Lines, CSV, chunks, Markdown, WARC, WACZ, files or a mirror",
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
    .most_used = "format output fields main-content dir",
    .run = run};
