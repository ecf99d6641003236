/* extract/budget.h: the time and memory that one document may take. */
#pragma once

#include <stddef.h>

#define EXTRACTOR_OVER_TIME "parsing it took too long"

size_t extractor_memory_budget(size_t document_bytes);
/* Has SIGPROF end this process once it has used a document's share of CPU time. */
void extractor_start_timer(size_t document_bytes);
