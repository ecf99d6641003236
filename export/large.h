/* export/large.h: a body that is too large to hold. Its stored bytes follow its entry as batches of their
 * own, and pass straight to the output. */
#pragma once

#include "export/row.h"
#include "export/source.h"

typedef struct large_body {
    source *from;
    uint64_t left;
} large_body;

/* Gives the decoded bytes to the sink, which sets *err if it fails. False too if they are damaged, which
 * shows only at their end. */
bool large_body_pass(const row *r, byte_sink to, error *err);
/* Takes what is left of it out of the source. */
bool large_body_skip(large_body *body, error *err);
