/* A folder of the bodies, as they were served. */
#include "export/file_names.h"
#include "export/folder.h"

static void render(const export_context *x, coder *c, row *r)
{
    (void)x, (void)c;
    if (fetch_keeps_body(&r->entry.record) &&
        (status_is_success(r->entry.record.status) || r->entry.record.size)) {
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
                             .render = render,
                             .open = open_files,
                             .write = folder_write,
                             .close = folder_close};
