#include "base/mem.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void mem_exhausted(void)
{
    fputs(
        "tiptoe: out of memory. Nothing stored is harmed: raise the limit (ulimit -v) or, for a crawl, lower "
        "--memory and --threads, and run the same command again\n",
        stderr);
    _exit(1);
}

void *mem_checked(void *pointer)
{
    if (!pointer)
        mem_exhausted();
    return pointer;
}

void *mem_zeroed(size_t size)
{
    return mem_checked(calloc(1, size ? size : 1));
}

void *mem_resize(void *pointer, size_t size)
{
    return mem_checked(realloc(pointer, size ? size : 1));
}

void *mem_table(size_t size)
{
    void *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED)
        mem_exhausted();
    madvise(table, size, MADV_HUGEPAGE);
    return table;
}

void mem_table_free(void *table, size_t size)
{
    munmap(table, size);
}
