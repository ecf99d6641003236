#include "base/file.h"
#include "parser/seed_file.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_seed(void *context, const seed *s)
{
    url u;
    insist(!context && url_view(s->url, &u) && s->url.len <= URL_MOST_BYTES && s->priority <= MOST_PRIORITY);
}

static void check_complaint(void *context, const char *message)
{
    insist(!context && message[0] == 'f');
}

void fuzz(span input)
{
    int fd = memfd_create("seeds", 0);
    insist(file_write(fd, input) && lseek(fd, 0, SEEK_SET) == 0);
    seed_file_read(fd, input.len % 2 ? "f.csv" : "f.txt", &(seed_listener){check_seed, check_complaint, NULL},
                   &(error){""});
}
