#include "storage/env.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TABLE_AS_NAME(id, name) name,

const char *table_name(table t)
{
    static const char *const names[] = {TABLES(TABLE_AS_NAME)};
    return names[t];
}

static struct stat info_of(const char *folder, const char *name)
{
    char *path = file_join(folder, name);
    struct stat info;
    bool is_there = stat(path, &info) == 0;
    free(path);
    return is_there ? info : (struct stat){0};
}

uint64_t data_file_size(const char *folder)
{
    return (uint64_t)info_of(folder, DATA_FILE).st_size;
}

uint64_t readers_file_id(const char *folder)
{
    return info_of(folder, READERS_FILE).st_ino;
}

static bool is_at_size_limit(const store *s)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && data_file_size(s->folder) + MIB >= limit.rlim_cur;
}

bool store_fail(const store *s, int code, error *err)
{
    const char *again = "Nothing stored is harmed, and the same command carries on afterwards";
    if (code == EFBIG || (code == EIO && is_at_size_limit(s)))
        return FAIL(err, "%s has reached the limit on a file's size: raise it (ulimit -f). %s", s->folder,
                    again);
    if (code == ENOSPC || code == EDQUOT || code == EIO)
        return FAIL(err, "cannot write to %s: the disk is full%s. Make room. %s", s->folder,
                    code == EIO ? " or failing" : "", again);
    if (code == MDB_MAP_FULL || code == MDB_MAP_RESIZED || code == ENOMEM)
        return FAIL(
            err, "%s needs more memory or address space than this process may have: raise it (ulimit -v). %s",
            s->folder, again);
    if (code == EMFILE || code == ENFILE)
        return FAIL(err, "cannot open %s: too few file descriptors. Raise the limit (ulimit -n)", s->folder);
    if (code == MDB_INVALID || code == MDB_VERSION_MISMATCH || code == MDB_INCOMPATIBLE)
        return FAIL(err,
                    "%s is not a tiptoe crawl, or the start of its " DATA_FILE
                    " is damaged (see tiptoe verify --repair)",
                    s->folder);
    /* LMDB tells its readers apart by their process ids. */
    if (code == EAGAIN)
        return FAIL(
            err,
            "%s is in use by a process in another container that has the same process id as this one. Run "
            "this command in that container (docker exec), or share its processes (--pid=container:NAME)",
            s->folder);
    if (code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND || code == MDB_PANIC || code == MDB_NOTFOUND)
        return FAIL(err, DAMAGED, s->folder);
    return FAIL(err, "cannot use %s: %s", s->folder, mdb_strerror(code));
}

bool store_reads_format(const store *s, uint64_t version, error *err)
{
    return version <= FORMAT_VERSION ||
           FAIL(err, "%s has format %llu, from a newer tiptoe; this one reads format %d. Upgrade tiptoe",
                s->folder, (unsigned long long)version, FORMAT_VERSION);
}

int lock_folder(const char *folder, int how)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, how);
    return fd;
}

void remove_store_folder(const char *folder)
{
    int fd = open(folder, O_PATH | O_CLOEXEC);
    static const char *const files[] = {DATA_FILE, READERS_FILE, WRITER_LOCK};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlinkat(fd, files[i], 0);
    close(fd);
    rmdir(folder);
}
