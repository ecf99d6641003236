#include "dashboard/download.h"

#include "base/file.h"
#include "dashboard/command.h"
#include "dashboard/guard.h"
#include "export/export.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#define MOST_AT_ONCE 3 /* Each may take an export's memory. */
#define WAIT_MS 200    /* Then the server may look whether it is to stop. */

typedef struct {
    running_command export;
    int from;   /* Its output. */
    char *path; /* Where it writes a format that needs a whole file, which is sent afterwards; or NULL. */
} download;

static atomic_int downloads;

/* A failure breaks the connection off, so that the browser does not take a part for the whole. */
static ssize_t read_download(void *context, uint64_t position, char *to, size_t most)
{
    (void)position;
    download *d = context;
    if (poll(&(struct pollfd){d->from, POLLIN}, 1, WAIT_MS) <= 0)
        return 0;
    ssize_t len = read(d->from, to, most);
    if (len > 0)
        return len;
    bool has_just_ended = d->export.process;
    if (len || !command_has_ended(&d->export, true) || d->export.has_failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (!has_just_ended || !d->path)
        return MHD_CONTENT_READER_END_OF_STREAM;
    close(d->from);
    d->from = open(d->path, O_RDONLY | O_CLOEXEC);
    return d->from < 0 ? MHD_CONTENT_READER_END_WITH_ERROR : 0;
}

static void free_download(void *context)
{
    download *d = context;
    close(d->from);
    command_cancel(&d->export);
    if (d->path) {
        unlink(d->path);
        rmdir(dirname(d->path));
    }
    free(d->path);
    free(d);
    downloads--;
}

static json_t *as_arguments(json_t *options)
{
    const char *name, *text;
    json_t *value, *arguments = json_pack("[s]", "export");
    json_object_foreach (options, name, value) {
        if (json_is_string(value))
            json_array_append_new(arguments, json_sprintf("--%s=%s", name, json_string_value(value)));
        EACH_TEXT (value, text)
            json_array_append_new(arguments, json_sprintf("--%s=%s", name, text));
    }
    return arguments;
}

static bool choose_path(download *d, json_t *options, error *err)
{
    char *folder = file_join(temporary_files_folder(), "tiptoe-download-XXXXXX");
    if (mkdtemp(folder))
        json_put_text(options, "output", d->path = file_join(folder, "pages"));
    free(folder);
    return d->path || FAIL(err, "cannot write to %s", temporary_files_folder());
}

static download *start(const request *r, json_t *options, bool needs_file, error *err)
{
    download *d = mem_zeroed(sizeof *d);
    int ends[2] = {-1, -1};
    bool ok =
        (++downloads <= MOST_AT_ONCE || FAIL(err, "other downloads are under way. Try again after them")) &&
        (!needs_file || choose_path(d, options, err)) &&
        (pipe2(ends, O_CLOEXEC) == 0 || FAIL(err, "the server has too few file descriptors")) &&
        command_start(&d->export, r->config, as_arguments(options), ends[1], err);
    close(ends[1]);
    d->from = ends[0];
    if (!ok)
        free_download(d);
    return ok ? d : NULL;
}

typedef struct {
    json_t *options;
    bool are_known;
    error *err;
} parameters;

/* One that was passed over could be a filter, such as that of the publishers' wishes. */
static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    parameters *w = context;
    const option *known = option_find(EXPORT_TABLE, span_of(name));
    known = known ? known : option_find(FILTER_TABLE, span_of(name));
    if (known && !span_among(span_of(name), "output follow until-done split-size threads memory")) {
        bool is_bare_flag = known->type == OPTION_FLAG && !span_of(value).len;
        if (is_bare_flag || span_of(value).len)
            option_give(known, w->options, is_bare_flag ? SPAN("yes") : span_of(value));
    } else if (!span_among(span_of(name), "token ticket")) {
        w->are_known = FAIL(w->err, "a download has no parameter '%.100s'", name);
    }
    return MHD_YES;
}

static bool make_plan(const request *r, export_plan *plan, json_t **options, error *err)
{
    parameters w = { *options = json_object(), true, err};
    *plan = (export_plan){0};
    MHD_get_connection_values(r->connection, MHD_GET_ARGUMENT_KIND, take_parameter, &w);
    return w.are_known && export_plan_make(plan, *options, false, err) &&
           (!plan->format->writes_folder ||
            FAIL(err, "the format %s is a folder, and not one file", plan->format->name));
}

void serve_ticket(const request *r, response *out)
{
    error err;
    export_plan plan;
    json_t *options;
    respond_answer(
        out, make_plan(r, &plan, &options, &err) ? json_pack("{so}", "ticket", guard_make_ticket(r)) : NULL,
        &err);
    export_plan_free(&plan);
    json_decref(options);
}

void serve_download(const request *r, response *out)
{
    error err;
    export_plan plan;
    json_t *options;
    download *d =
        make_plan(r, &plan, &options, &err) ? start(r, options, plan.format == &WACZ_FORMAT, &err) : NULL;
    if (d) {
        const char *name = plan.format->name;
        bool is_its_ending = span_among(span_of(name), "jsonl csv warc wacz");
        out->type = "application/octet-stream";
        out->stream = mem_checked(
            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 64 * KIB, read_download, d, free_download));
        error_set(&err, "attachment; filename=\"%s.%s\"", is_its_ending ? "pages" : name,
                  is_its_ending ? name : "jsonl");
        MHD_add_response_header(out->stream, "Content-Disposition", err.text);
        /* A search may find nothing for a long while. */
        MHD_set_connection_option(r->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    } else {
        respond_error(out, MHD_HTTP_BAD_REQUEST, err.text);
    }
    export_plan_free(&plan);
    json_decref(options);
}
