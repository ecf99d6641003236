#include "extract/budget.h"

#include "base/clock.h"
#include "base/mem.h"

#include <sys/time.h>

/* gumbo reads about 17 MB a second, so an honest page uses a twentieth of its time. */
#define BASE_TIME (2 * SECOND)
#define TIME_PER_MIB SECOND
#define BASE_MEMORY (64 * MIB)
#define MEMORY_PER_BYTE 96
#define MOST_MEMORY (1024 * MIB)

size_t extractor_memory_budget(size_t document_bytes)
{
    return MIN(BASE_MEMORY + MEMORY_PER_BYTE * document_bytes, MOST_MEMORY);
}

void extractor_start_timer(size_t document_bytes)
{
    usec budget = BASE_TIME + (usec)(document_bytes * TIME_PER_MIB / MIB);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {budget / SECOND, budget % SECOND}}, NULL);
}
