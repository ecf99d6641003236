/* extract/budget.h: the time and memory that one document may take. */
#pragma once

#include <stddef.h>

#define EXTRACTOR_OVER_TIME "parsing it took too long"

/* What gumbo and pdftotext may take. */
size_t repair_memory_budget(size_t document_bytes);
size_t pdf_memory_budget(size_t document_bytes);
/* What to set aside for all the work on one. */
size_t extraction_memory(size_t document_bytes, bool is_pdf);

/* Has SIGPROF end this process once it has used a document's share of CPU time. */
void extractor_start_timer(size_t document_bytes);
