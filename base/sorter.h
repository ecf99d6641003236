/* base/sorter.h: sorts any number of records as bytes, in bounded memory. */
#pragma once

#include "base/error.h"
#include "base/span.h"

typedef struct sorter sorter;

/* What does not fit in `memory` goes to a nameless file in the folder. */
sorter *sorter_new(size_t memory, const char *folder);
/* False, with the cause, if that file could not be written or read, and so records were lost. */
bool sorter_check(const sorter *s, error *err);
void sorter_free(sorter *s); /* Accepts NULL. */

void sorter_add(sorter *s, span record);
/* After the first call no more may be added. The record is good until the next. */
bool sorter_next(sorter *s, span *record);
