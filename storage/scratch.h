/* storage/scratch.h: a map in a nameless file, for what one command must remember about every page.
 * It is LMDB without durability, so memory does not grow with it. It belongs to one thread at a time. */
#pragma once

#include "base/error.h"
#include "base/span.h"

typedef struct scratch scratch;

/* The file is made at the first use. */
scratch *scratch_new(const char *folder);
/* False, with the cause, if something was not remembered. */
bool scratch_check(const scratch *s, error *err);
void scratch_free(scratch *s); /* Accepts NULL. */

/* A key is any bytes, within a kind. The value is good until the next call. `value` may be NULL. */
bool scratch_get(scratch *s, char kind, span key, span *value);
/* False if the key is there, which then keeps its value. */
bool scratch_add(scratch *s, char kind, span key, span value);
void scratch_set(scratch *s, char kind, span key, span value);
