/* A folder of the bodies, as they were served. */
#include "export/file_names.h"
#include "export/folder.h"

static bool has_file(const fetch_record *f)
{
    return f->has_body && (status_is_success(f->status) || f->size);
}

static void render(const export_context *x, coder *c, row *r)
{
    (void)x, (void)c;
    if (fetch_keeps_body(&r->entry.record) && has_file(&r->entry.record)) {
        file_name_for(&r->document, NAME_AS_SERVED, &r->note);
        buf_swap(&r->output, &r->body);
    }
}

static bool open_files(export_context *x, error *err)
{
    return folder_open(x, "files", err);
}

const format FILES_FORMAT = {"files",
                             "",
                             .needs = NEED_BODY | NEED_ANY_SIZE,
                             .takes_duplicates = true,
                             .takes_assets = true,
                             .writes_folder = true,
                             .has_file = has_file,
                             .render = render,
                             .open = open_files,
                             .write = folder_write,
                             .close = folder_close};
