#include "storage/successor.h"

#include "base/file.h"
#include "storage/env.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUCCESSOR ".compacting"

void store_drop_successor(const store *s)
{
    char *path = file_join(s->folder, SUCCESSOR);
    remove_store_folder(path);
    free(path);
}

store *store_open_successor(const store *s, error *err)
{
    store_drop_successor(s);
    char *path = file_join(s->folder, SUCCESSOR);
    mkdir(path, 0777);
    file_give_to_owner(s->folder, SUCCESSOR);
    store *successor = store_open(path, STORE_CREATE, err);
    free(path);
    return successor;
}

bool store_keep_damaged_file(const store *s, error *err)
{
    int folder = open(s->folder, O_PATH | O_CLOEXEC);
    unlinkat(folder, DAMAGED_FILE, 0);
    bool ok = linkat(folder, DATA_FILE, folder, DAMAGED_FILE, 0) == 0;
    int cause = errno;
    close(folder);
    return ok || FAIL(err,
                      "cannot keep the damaged file as %s/" DAMAGED_FILE
                      ": %s. Repair a copy of the folder on a disk that has hard links",
                      s->folder, strerror(cause));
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
              (unlinkat(folder, READERS_FILE, 0) == 0 || errno == ENOENT) &&
              renameat(folder, SUCCESSOR "/" DATA_FILE, folder, DATA_FILE) == 0 && fsync(folder) == 0;
    int cause = errno;
    close(folder);
    return ok || store_fail(s, cause, err);
}
