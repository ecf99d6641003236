/* export/format.h: what a format must give. Each is one file, and a row of the table in export.c. */
#pragma once

#include "base/coding.h"
#include "export/output.h"
#include "export/row.h"

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } packing;

typedef struct {
    const query *query;
    field_list fields;
    packing packing;       /* By the output's name. */
    bool is_csv;           /* The same. */
    const char *temporary; /* A folder for nameless files. */
    scratch *scratch;      /* Only for `write`. */
    output out;            /* The stream, for a format that has no `write`. */
    void *state;
} export_context;

typedef struct {
    const char *name;
    const char *endings; /* Of an output's name that chooses it. */
    entry_origin from;
    const char *fields; /* The usual ones, or NULL if it has none. */
    unsigned needs;
    bool takes_everything, takes_duplicates, takes_assets, writes_folder;
    /* Of a format that writes a folder: whether it can make a file of such a fetch at all. */
    bool (*has_file)(const fetch_record *f);

    /* Fills r->output and r->note. It runs on any thread, and may be NULL. */
    void (*render)(const export_context *x, coder *c, row *r);

    /* A format that is one stream of its rows may have this, and none of the rest. */
    void (*heading)(const export_context *x, buf *out);

    bool (*open)(export_context *x, error *err);
    /* If there is one, it is first shown every record that may be written, and the redirects, without bodies.
     */
    bool (*preview)(export_context *x, const row *r, error *err);
    bool (*write)(export_context *x, const row *r, error *err); /* In order. */
    bool (*close)(export_context *x, bool keep, error *err);    /* Also after a failed `open`. */
} format;

extern const format JSONL_FORMAT, SKIPPED_FORMAT, QUEUED_FORMAT, CSV_FORMAT, LINKS_FORMAT, FILES_FORMAT,
    MARKDOWN_FORMAT, WARC_FORMAT, WACZ_FORMAT, CHUNKS_FORMAT, MIRROR_FORMAT;

/* From csv.c, for the formats that are CSV if the output's name says so. */
void csv_heading(const export_context *x, buf *out);
void csv_render(const export_context *x, coder *c, row *r);
void csv_add_cell(buf *out, span text, char separator);
