/* export/output.h: a file that appears under its name only when it is complete; or stdout. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/sorter.h"

typedef struct {
    int fd;
    char *path;      /* NULL for stdout. */
    char *temporary; /* Its name until then, where the file system cannot do without one. */
    bool is_direct;  /* A pipe or a device, written as it goes. */
    bool is_terminal;
    bool reader_is_gone; /* As with `| head`, which is no error. */
    uint64_t size;
    sha256_stream *digest; /* Of what has been written, for a nameless file. */
    buf pending;
} output;

/* A path of NULL or "-" means stdout. */
bool output_open(output *out, const char *path, error *err);
/* For a file that is only a step on the way. The caller reads it through `fd`, after output_flush. */
bool output_open_nameless(output *out, const char *folder, error *err);
bool output_write(output *out, span bytes, error *err);
/* As a byte_sink, whose context is this. */
typedef struct {
    output *out;
    error *err;
} output_sink;

bool output_take(void *sink, span bytes);
bool output_write_sorted(output *out, sorter *records, error *err);
bool output_flush(output *out, error *err);
/* Gives the file its name if `keep`, and otherwise drops it. Gives whether it was kept. */
bool output_close(output *out, bool keep, bool sync, error *err);

/* Writes to stdout. False only on a real failure. */
bool output_to_stdout(span bytes, error *err);
