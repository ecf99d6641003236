/* WARC files, split by size if asked, with one CDXJ index beside them. */
#include "export/warc_records.h"

#include "base/sorter.h"

#define SORT_BYTES (16 * MIB)

typedef struct {
    span stem, ending; /* "a" and ".warc.gz" */
    unsigned files;
    bool has_records;
    buf path, line;
    sorter *index; /* NULL for a pipe. */
} archive;

static span file_name(const archive *a)
{
    return span_after_last(buf_span(&a->path), '/');
}

static bool begin_file(export_context *x, error *err)
{
    archive *a = x->state;
    buf_set(&a->path, a->stem);
    if (x->query->split_size != UNLIMITED)
        buf_printf(&a->path, "-%05u", a->files++);
    buf_add(&a->path, a->ending);
    a->has_records = false;
    a->line.len = 0;
    warc_add_info(x, file_name(a), &a->line);
    if (!output_open(&x->out, a->path.len ? buf_text(&a->path) : NULL, err))
        return false;
    return x->out.is_terminal ? FAIL(err, "a WARC file is not for a terminal: name it with --output")
                              : output_write(&x->out, buf_span(&a->line), err);
}

static bool open_archive(export_context *x, error *err)
{
    archive *a = x->state = mem_zeroed(sizeof *a);
    span path = span_of(x->query->output);
    if (span_is(path, "-"))
        path = SPAN("");
    if (x->packing == PACKING_ZSTD)
        return FAIL(err, "a WARC file is gzipped or plain: name it .warc.gz or .warc");
    if (!path.len && x->query->split_size != UNLIMITED)
        return FAIL(err, "--split-size needs --output, to name the files by");
    x->packing = span_ends(path, ".warc") ? PACKING_NONE : PACKING_GZIP;
    a->stem = span_first(path, path.len - (span_ends(path, ".warc.gz") ? 8
                                           : span_ends(path, ".warc")  ? 5
                                                                       : 0));
    a->ending = span_after(path, a->stem.len);
    if (!begin_file(x, err))
        return false;
    a->index = x->out.is_direct ? NULL : sorter_new(SORT_BYTES, x->temporary);
    return true;
}

static bool write_records(export_context *x, const row *r, error *err)
{
    archive *a = x->state;
    if (!r->output.len)
        return true;
    if (a->has_records &&
        (int64_t)(x->out.size + r->output.len + r->entry.large_length) > x->query->split_size &&
        !(output_close(&x->out, true, true, err) && begin_file(x, err)))
        return false;
    a->has_records = true;
    return warc_write(x, r, &x->out, file_name(a), a->index, err);
}

static bool write_index(archive *a, error *err)
{
    output out;
    buf_set(&a->path, a->stem);
    buf_add_text(&a->path, ".cdxj");
    return output_open(&out, buf_text(&a->path), err) &&
           output_close(&out, output_write_sorted(&out, a->index, err), true, err);
}

static bool close_archive(export_context *x, bool keep, error *err)
{
    archive *a = x->state;
    keep = output_close(&x->out, keep, true, err) && (!a->index || write_index(a, err));
    sorter_free(a->index);
    buf_free(&a->path);
    buf_free(&a->line);
    free(a);
    return keep;
}

const format WARC_FORMAT = {"warc",
                            "warc",
                            .needs = NEED_BODY | NEED_ANY_SIZE,
                            .takes_everything = true,
                            .render = warc_render,
                            .open = open_archive,
                            .write = write_records,
                            .close = close_archive};
