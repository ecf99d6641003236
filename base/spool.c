#include "base/spool.h"

#include "base/file.h"

#include <sys/mman.h>
#include <unistd.h>

bool spool_add(void *to, span bytes)
{
    spool *s = to;
    s->fd = s->fd ? s->fd : file_temporary(s->folder);
    s->is_over_limit |= bytes.len > s->most - s->len;
    s->has_failed |= !s->is_over_limit && (s->fd < 0 || !file_write(s->fd, bytes));
    s->len += s->is_over_limit ? 0 : bytes.len;
    return !s->is_over_limit && !s->has_failed;
}

span spool_of_file(int fd, size_t len)
{
    void *start = len ? mmap(NULL, len, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    if (start == MAP_FAILED)
        return SPAN("");
    madvise(start, len, MADV_SEQUENTIAL);
    return (span){start, len};
}

span spool_end(spool *s)
{
    span bytes = s->fd > 0 ? spool_of_file(s->fd, s->has_failed ? 0 : s->len) : SPAN("");
    s->has_failed |= bytes.len != s->len;
    s->fd = 0;
    s->len = 0;
    return bytes;
}

void spool_release(span *bytes)
{
    if (bytes->len)
        munmap((void *)bytes->ptr, bytes->len);
    *bytes = SPAN("");
}
