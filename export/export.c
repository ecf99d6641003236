#include "export/export.h"

#include "base/file.h"
#include "export/pipeline.h"
#include "extract/picks.h"

#include <libgen.h>
#include <sys/stat.h>

static const format *const formats[] = {&JSONL_FORMAT,  &CSV_FORMAT,    &MARKDOWN_FORMAT, &FILES_FORMAT,
                                        &WARC_FORMAT,   &WACZ_FORMAT,   &LINKS_FORMAT,    &SKIPPED_FORMAT,
                                        &QUEUED_FORMAT, &CHUNKS_FORMAT, &MIRROR_FORMAT};

bool export_check_output(const export_plan *plan, error *err)
{
    const char *path = plan->query->output;
    const format *f = plan->format;
    struct stat info;
    bool is_named = path && strcmp(path, "-") != 0;
    if (f->writes_folder)
        return is_named ||
               FAIL(err, "the format %s writes a folder of files: name it with --output", f->name);
    return !is_named || stat(path, &info) != 0 || !S_ISDIR(info.st_mode) ||
           FAIL(err, "%s is a folder: name a file, or give --format markdown or files", path);
}

static bool check_format_options(const export_plan *plan, error *err)
{
    const query *q = plan->query;
    if (q->is_feed && plan->format != &JSONL_FORMAT && plan->format != &CHUNKS_FORMAT &&
        (q->follow || plan->format->from != FROM_FETCHES))
        return FAIL(err,
                    "--follow is for the formats jsonl and chunks, and --since for the formats of pages");
    if (q->follow && q->output && strcmp(q->output, "-") != 0)
        return FAIL(err, "--follow writes as it goes, so it writes to stdout and not to --output");
    if (q->split_size != UNLIMITED && plan->format != &WARC_FORMAT)
        return FAIL(err, "--split-size is for the format warc");
    if (json_object_get(q->given, "chunk-size") && plan->format != &CHUNKS_FORMAT)
        return FAIL(err, "--chunk-size is for the format chunks");
    const char *select;
    EACH_TEXT (plan->format == &CHUNKS_FORMAT ? q->selects : NULL, select)
        if (span_among(pick_name(span_of(select), &(bool){false}), "chunk headings anchor text sha256"))
            return FAIL(err, "each chunk has a field of that name already: --select %s", select);
    if (q->selects && (!plan->format->fields || plan->format->from != FROM_FETCHES))
        return FAIL(err, "the format %s has no fields for --select", plan->format->name);
    return true;
}

static bool choose_format(export_plan *plan, error *err)
{
    const query *q = plan->query;
    span name = span_after_last(span_of(q->output), '/');
    plan->context.packing = span_ends(name, ".gz")    ? PACKING_GZIP
                            : span_ends(name, ".zst") ? PACKING_ZSTD
                                                      : PACKING_NONE;
    name.len -= plan->context.packing ? span_after_last(name, '.').len + 1 : 0;
    span ending = span_has(name, '.') ? span_after_last(name, '.') : SPAN("");
    const char *nearest = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        option_offer_nearest(span_of(q->format), formats[i]->name, &nearest);
        if ((q->format && span_is(span_of(q->format), formats[i]->name)) ||
            (!q->format && span_among(ending, formats[i]->endings)))
            plan->format = formats[i];
    }
    if (!plan->format && span_is(span_of(q->format), "md"))
        nearest = MARKDOWN_FORMAT.name;
    if (!plan->format && q->format)
        return FAIL(err, "there is no format '%s'%s%s%s. tiptoe export --help lists them", q->format,
                    nearest ? " (did you mean " : "", nearest ? nearest : "", nearest ? "?)" : "");
    if (!plan->format &&
        (span_among(ending, "md xlsx xls zip html parquet") || span_ends(span_of(q->output), "/")))
        return FAIL(err, "the name %s does not tell the format: give --format", q->output);
    plan->format = plan->format ? plan->format : &JSONL_FORMAT;
    plan->context.is_csv = span_is(ending, "csv") && plan->format != &JSONL_FORMAT;
    return check_format_options(plan, err);
}

static bool choose_fields(export_plan *plan, error *err)
{
    const query *q = plan->query;
    field_list *list = &plan->context.fields;
    span asked = span_of(q->fields);
    if (!plan->format->fields)
        return !asked.len || FAIL(err, "the format %s has no fields to choose", plan->format->name);
    if (q->is_feed) /* Without these a pipeline could not go on from where it stopped. */
        fields_add(list, SPAN("cursor,change"), err);
    if (asked.len && asked.ptr[0] != '+')
        return fields_add(list, asked, err) && (list->count || FAIL(err, "--fields names no field"));
    fields_add(list, span_of(plan->format->fields), err);
    if ((q->all || q->statuses) && plan->format->from == FROM_FETCHES)
        fields_add(list, SPAN("redirect,error"), err);
    if (q->all_versions)
        fields_add(list, SPAN("change"), err);
    if (q->near_duplicates == NEAR_MARK)
        fields_add(list, SPAN("near_duplicate_of"), err);
    return fields_add(list, span_after(asked, 1), err);
}

static bool shows_markup(const export_plan *plan)
{
    return (plan->format->needs & NEED_MARKDOWN) || fields_show_markup(&plan->context.fields);
}

static unsigned needs_of(const export_plan *plan)
{
    const query *q = plan->query;
    unsigned needs = plan->format->needs | plan->context.fields.needs;
    needs |= q->purpose ? NEED_FACTS | NEED_SITE_WISHES : 0;
    needs |= q->near_duplicates ? NEED_MAIN_TEXT : 0;
    needs |= q->languages ? NEED_FACTS | NEED_LANGUAGE : 0;
    needs |= q->contains ? NEED_FACTS | NEED_TEXT : 0;
    needs |= q->is_feed && (query_judges_content(q) || query_narrows_text(q) || shows_markup(plan))
                 ? NEED_EARLIER
                 : 0;
    needs |= needs & ~(unsigned)(NEED_SOURCE | NEED_SITE_WISHES | NEED_STORED) ? NEED_BODY : 0;
    return needs | (needs & NEED_BODY ? NEED_STORED : 0);
}

static bool check_filters(const export_plan *plan, bool is_merged, error *err)
{
    const query *q = plan->query;
    if (q->is_feed && is_merged)
        return FAIL(err, "a cursor belongs to one folder, so --since and --follow take one --dir. For a "
                         "cluster's feed, see crawl --publish");
    if (plan->format->preview && (q->is_feed || q->all || q->all_versions || query_judges_content(q) ||
                                  q->near_duplicates || q->limit != UNLIMITED))
        return FAIL(err,
                    "the pages of a %s link to each other, so only --host, --match, --type, --status, "
                    "--after and --before can choose among them",
                    plan->format->name);
    bool needs_fetch =
        q->statuses || q->types || q->after || q->before || q->near_duplicates || query_judges_content(q);
    return plan->format->from == FROM_FETCHES || !needs_fetch ||
           FAIL(err,
                "%s URLs have not been fetched, so only --host, --match and --limit can choose among them",
                plan->format->name);
}

bool export_plan_make(export_plan *plan, const json_t *given, bool is_merged, error *err)
{
    *plan = (export_plan){.query = query_new(given, err)};
    if (!plan->query || !choose_format(plan, err) || !choose_fields(plan, err) ||
        !fields_add_selected(&plan->context.fields, plan->query->selects, err) ||
        !check_filters(plan, is_merged, err))
        return false;
    const format *f = plan->format;
    plan->context.query = plan->query;
    plan->selection =
        (selection){plan->query, f->from, needs_of(plan), plan->query->all || f->takes_everything};
    plan->selection.duplicates = plan->selection.everything || f->takes_duplicates || plan->query->is_feed ||
                                 plan->query->all_versions;
    /* Where an original may be dropped on the way, its duplicates must come along to take its place. */
    plan->selection.duplicates_may_stand_in =
        is_merged || query_judges_content(plan->query) || plan->query->near_duplicates == NEAR_DROP;
    plan->selection.assets = f->takes_assets;
    plan->selection.previews_in_full = f->preview;
    plan->selection.withdrawn = f->writes_folder && !plan->query->all_versions;
    plan->selection.has_file = f->has_file;
    plan->selection.shows_markup = shows_markup(plan);
    return true;
}

void export_plan_free(export_plan *plan)
{
    query_free(plan->query);
}

/* Beside the output, where there must be room anyway; /tmp may be memory. */
static char *temporary_folder(const char *path)
{
    struct stat info;
    if (!path || strcmp(path, "-") == 0 ||
        (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)))
        return span_copy(span_of(temporary_files_folder()));
    char *copy = span_copy(span_of(path)),
         *folder = span_copy(span_of(stat(path, &info) == 0 && S_ISDIR(info.st_mode) ? copy : dirname(copy)));
    free(copy);
    return folder;
}

static bool open_stream(export_context *x, const format *f, error *err)
{
    if (!output_open(&x->out, x->query->output, err))
        return false;
    buf heading = {0}, packed = {0};
    coder *c = coder_new();
    if (f->heading)
        f->heading(x, &heading);
    /* Even an empty heading, so that an empty export is a valid compressed file. */
    bool ok = output_write(&x->out, pack_bytes(c, x->packing, buf_span(&heading), &packed), err);
    coder_free(c);
    buf_free(&heading);
    buf_free(&packed);
    return ok;
}

bool export_run(export_plan *plan, source *from, export_counts *counts, error *err)
{
    export_context *x = &plan->context;
    const format *f = plan->format;
    /* The first batch shows whether the crawl can be read at all, before anything is made. */
    buf first = {0};
    if (!from->next(from, &first, err)) {
        buf_free(&first);
        return false;
    }
    char *folder = temporary_folder(x->query->output);
    x->temporary = folder;
    x->scratch = scratch_new(folder);
    bool ok = (f->open ? f->open(x, err) : open_stream(x, f, err)) &&
              pipeline_run(plan, from, &first, counts, err) && scratch_check(x->scratch, err);
    ok = f->close ? f->close(x, ok, err) : output_close(&x->out, ok, true, err);
    scratch_free(x->scratch);
    free(folder);
    buf_free(&first);
    return ok || x->out.reader_is_gone;
}
