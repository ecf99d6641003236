/* export/source.h: where an export's batches of entries come from. */
#pragma once

#include "export/selection.h"

typedef struct source {
    /* Replaces *batch with the next one, and leaves it empty after the last. */
    bool (*next)(struct source *s, buf *batch, error *err);
    void (*close)(struct source *s);
    bool is_merged; /* Of several stores, which may hold the same URL or the same page. */
} source;

/* Reads the folders, one after another, in a child process. Whatever becomes of the export (a full
 * pipe, Ctrl-Z, SIGSTOP), that child is never caught with a transaction open, which would make a
 * running crawl's file grow. Call it before any thread starts or any store is open. NULL on failure. */
source *source_of_folders(const json_t *folders, const selection *which, error *err);
