/* WACZ 1.1.1: a zip of a WARC file, its index and a list of its pages, which replay tools open as it is. */
#include "export/warc_records.h"

#include "base/sorter.h"
#include "parser/content_types.h"

#include <unistd.h>
#include <zip.h>

#define SORT_BYTES (16 * MIB)

enum { MEMBER_WARC, MEMBER_INDEX, MEMBER_PAGES, MEMBER_MANIFEST, MEMBER_COUNT };

static const char *const member_paths[] = {"archive/data.warc.gz", "indexes/index.cdx", "pages/pages.jsonl",
                                           "datapackage.json"};

typedef struct {
    output members[MEMBER_COUNT];
    sorter *index;
    buf line;
    uint64_t pages;
} package;

static span member_name(int member)
{
    return span_after_last(span_of(member_paths[member]), '/');
}

static bool open_package(export_context *x, error *err)
{
    package *p = x->state = mem_zeroed(sizeof *p);
    if (!x->query->output || strcmp(x->query->output, "-") == 0 || x->packing)
        return FAIL(err, "a WACZ is a zip file: name it with --output NAME.wacz");
    x->packing = PACKING_GZIP;
    p->index = sorter_new(SORT_BYTES, x->temporary);
    for (int i = 0; i < MEMBER_COUNT; i++)
        if (!output_open_nameless(&p->members[i], x->temporary, err))
            return false;
    warc_add_info(x, member_name(MEMBER_WARC), &p->line);
    return output_write(&p->members[MEMBER_WARC], buf_span(&p->line), err) &&
           output_write(&p->members[MEMBER_PAGES],
                        SPAN("{\"format\":\"json-pages-1.0\",\"id\":\"pages\",\"title\":\"All Pages\"}\n"),
                        err);
}

static bool write_json(package *p, int member, json_t *value, error *err)
{
    p->line.len = 0;
    json_write(value, &p->line);
    buf_add_char(&p->line, '\n');
    json_decref(value);
    return output_write(&p->members[member], buf_span(&p->line), err);
}

static bool write_records(export_context *x, const row *r, error *err)
{
    package *p = x->state;
    const fetch_record *record = &r->entry.record;
    if (!r->output.len)
        return true;
    if (!warc_write(x, r, &p->members[MEMBER_WARC], member_name(MEMBER_WARC), p->index, err))
        return false;
    return !fetch_is_page(record) || !document_is_html(&r->document) ||
           write_json(p, MEMBER_PAGES,
                      json_pack("{so so so so}", "id", json_sprintf("%llu", (unsigned long long)++p->pages),
                                "url", json_text(record->url), "ts", json_time_or_null(record->fetched_at),
                                "title",
                                json_text(r->facts.title.len ? buf_span(&r->facts.title) : record->url)),
                      err);
}

static bool write_manifest(package *p, error *err)
{
    json_t *resources = json_array();
    bool ok = true;
    for (int i = 0; ok && i < MEMBER_MANIFEST; i++) {
        sha256 digest = sha256_so_far(p->members[i].digest);
        ok = output_flush(&p->members[i], err);
        buf_set(&p->line, SPAN("sha256:"));
        buf_add_hex(&p->line, sha256_span(&digest));
        json_array_append_new(resources, json_pack("{so ss ss sI}", "name", json_text(member_name(i)), "path",
                                                   member_paths[i], "hash", buf_text(&p->line), "bytes",
                                                   (json_int_t)p->members[i].size));
    }
    json_t *manifest = json_pack("{ss ss ss so so}", "profile", "data-package", "wacz_version", "1.1.1",
                                 "software", "tiptoe " TIPTOE_VERSION, "created",
                                 json_time_or_null(clock_wall()), "resources", resources);
    return write_json(p, MEMBER_MANIFEST, manifest, err) && ok &&
           output_flush(&p->members[MEMBER_MANIFEST], err);
}

/* Members are stored, not deflated, so that a reader can seek in them. */
static bool add_member(zip_t *zip, const package *p, int member)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", p->members[member].fd);
    zip_source_t *file = zip_source_file(zip, path, 0, -1);
    zip_int64_t index = file ? zip_file_add(zip, member_paths[member], file, 0) : -1;
    if (index < 0)
        zip_source_free(file);
    return index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_external_attributes(zip, (zip_uint64_t)index, 0, ZIP_OPSYS_UNIX, 0100644U << 16) == 0;
}

/* libzip writes beside the name, and renames at the end. */
static bool write_zip(const package *p, const char *path, error *err)
{
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!zip)
        return FAIL(err, "cannot write %s", path);
    bool ok = true;
    for (int i = 0; ok && i < MEMBER_COUNT; i++)
        ok = add_member(zip, p, i);
    if (ok && zip_close(zip) == 0)
        return true;
    error_set(err, "cannot write %s: %s", path, zip_strerror(zip));
    zip_discard(zip);
    return false;
}

static bool close_package(export_context *x, bool keep, error *err)
{
    package *p = x->state;
    keep = keep && output_write_sorted(&p->members[MEMBER_INDEX], p->index, err) && write_manifest(p, err) &&
           write_zip(p, x->query->output, err);
    for (int i = 0; i < MEMBER_COUNT; i++)
        output_close(&p->members[i], false, false, err);
    sorter_free(p->index);
    buf_free(&p->line);
    free(p);
    return keep;
}

const format WACZ_FORMAT = {"wacz",
                            "wacz",
                            .needs = NEED_FACTS | NEED_ANY_SIZE,
                            .takes_everything = true,
                            .render = warc_render,
                            .open = open_package,
                            .write = write_records,
                            .close = close_package};
