/* extract/extractor.h: gets the texts of a document, in a child process with budgets where that is needed.
 *
 * It is for PDF, and for the few pages whose tree needs gumbo, which aborts on some and takes minutes or
 * gigabytes on others. Such a page costs one child, and keeps our own tree. The child is this same program,
 * started with EXTRACTOR_COMMAND. */
#pragma once

#include "extract/extraction.h"

#define EXTRACTOR_COMMAND "--extractor-process"

typedef struct extractor extractor;

/* An extractor belongs to one thread. Its child starts at the first need. */
extractor *extractor_new(void);
void extractor_free(extractor *e); /* Accepts NULL. */

/* Replaces *out. False only if no child could be started; a page's own trouble is in out->problem. */
bool extractor_run(extractor *e, const document *doc, wanted want, extraction *out, error *err);

/* The child's whole life. Gives its exit code. */
int extractor_serve(void);

/* In this process, with no budget of time. */
void extract_here(const document *doc, wanted want, extraction *out);
