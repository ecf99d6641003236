#include "extract/budget.h"

#include "base/clock.h"
#include "base/mem.h"

#include <sys/time.h>

/* gumbo reads about 17 MB a second, so an honest page uses a twentieth of its time. */
#define BASE_TIME (2 * SECOND)
#define TIME_PER_MIB SECOND
#define REPAIR_BASE_MEMORY (8 * MIB)
#define REPAIR_MEMORY_PER_BYTE 12
#define PDF_BASE_MEMORY (64 * MIB)
#define PDF_MEMORY_PER_BYTE 96
#define PDF_MOST_MEMORY (1024 * MIB)
/* A node of 24 bytes for every two of a page at worst, and its text in a few copies. */
#define MEMORY_PER_BYTE 20

size_t repair_memory_budget(size_t document_bytes)
{
    return REPAIR_BASE_MEMORY + REPAIR_MEMORY_PER_BYTE * document_bytes;
}

size_t pdf_memory_budget(size_t document_bytes)
{
    return MIN(PDF_BASE_MEMORY + PDF_MEMORY_PER_BYTE * document_bytes, PDF_MOST_MEMORY);
}

size_t extraction_memory(size_t document_bytes, bool is_pdf)
{
    return is_pdf ? PDF_BASE_MEMORY + MEMORY_PER_BYTE * document_bytes
                  : REPAIR_BASE_MEMORY + MEMORY_PER_BYTE * document_bytes;
}

void extractor_start_timer(size_t document_bytes)
{
    usec budget = BASE_TIME + (usec)(document_bytes * TIME_PER_MIB / MIB);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {budget / SECOND, budget % SECOND}}, NULL);
}
