/* JSON Lines: pages, and the URLs that are skipped or still queued. */
#include "export/format.h"

static void render(const export_context *x, coder *c, row *r)
{
    if (x->is_csv) {
        csv_render(x, c, r);
        return;
    }
    json_t *object = row_as_object(&x->fields, r);
    json_write(object, &r->output);
    buf_add_char(&r->output, '\n');
    json_decref(object);
}

static void heading(const export_context *x, buf *out)
{
    if (x->is_csv)
        csv_heading(x, out);
}

#define UNFETCHED_FIELDS "url,reason,detail,depth,found_on"

const format JSONL_FORMAT = {
    "jsonl",          "jsonl ndjson json",
    FROM_FETCHES,     "url,status,fetched_at,content_type,sha256,duplicate_of,title,text,text_error,wishes",
    .render = render, .heading = heading};
const format SKIPPED_FORMAT = {"skipped",         "", FROM_SKIPS, UNFETCHED_FIELDS, .render = render,
                               .heading = heading};
const format QUEUED_FORMAT = {"queued",          "", FROM_QUEUE, UNFETCHED_FIELDS, .render = render,
                              .heading = heading};
