/* A copy of a crawl that takes the original's place in one step. */
#include "storage/lmdb.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUCCESSOR ".compacting"

int lock_folder(const char *folder, int how)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, how);
    return fd;
}

void store_drop_successor(const store *s)
{
    int folder = open(s->folder, O_PATH | O_CLOEXEC);
    static const char *const files[] = {SUCCESSOR "/" DATA_FILE, SUCCESSOR "/" READERS_FILE,
                                        SUCCESSOR "/" WRITER_LOCK};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlinkat(folder, files[i], 0);
    unlinkat(folder, SUCCESSOR, AT_REMOVEDIR);
    close(folder);
}

store *store_open_successor(const store *s, error *err)
{
    store_drop_successor(s);
    char *path = file_join(s->folder, SUCCESSOR);
    store *successor = store_open(path, STORE_CREATE, err);
    free(path);
    return successor;
}

/* LMDB's table of readers belongs to one data file. Readers that are open keep the old pair, and
 * the lock on the folder keeps anyone from opening one of each. */
bool store_install_successor(const store *s, error *err)
{
    int folder = lock_folder(s->folder, LOCK_EX);
    struct stat old;
    bool ok = fstatat(folder, DATA_FILE, &old, 0) == 0 &&
              fchmodat(folder, SUCCESSOR "/" DATA_FILE, old.st_mode & 0777, 0) == 0 &&
              (geteuid() != 0 || fchownat(folder, SUCCESSOR "/" DATA_FILE, old.st_uid, old.st_gid, 0) == 0) &&
              unlinkat(folder, READERS_FILE, 0) == 0 &&
              renameat(folder, SUCCESSOR "/" DATA_FILE, folder, DATA_FILE) == 0 && fsync(folder) == 0;
    int cause = errno;
    close(folder);
    return ok || store_fail(s, cause, err);
}

uint64_t readers_file_id(const char *folder)
{
    char *path = file_join(folder, READERS_FILE);
    struct stat info;
    uint64_t id = stat(path, &info) == 0 ? info.st_ino : 0;
    free(path);
    return id;
}

bool store_is_replaced(const store *s)
{
    return readers_file_id(s->folder) != s->readers_id;
}
