#include "storage/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "storage/guard.h"
#include "storage/readers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The map only reserves addresses. */
#define MAP_BYTES (MIB * MIB)
#define MOST_READERS 1024
#define RESERVE_BYTES (128 * MIB)

const char *store_folder(const store *s)
{
    return s->folder;
}

uint64_t store_file_size(const store *s)
{
    return data_file_size(s->folder);
}

bool store_exists(const char *folder)
{
    return data_file_size(folder) > 0;
}

bool store_is_readable_by_all(const char *folder)
{
    char *path = file_join(folder, DATA_FILE), *real = realpath(path, NULL);
    struct stat info;
    bool is = real && stat(real, &info) == 0 && (info.st_mode & S_IROTH);
    for (char *end; is && (end = strrchr(real, '/')) != real;) {
        *end = '\0';
        is = stat(real, &info) == 0 && (info.st_mode & S_IXOTH);
    }
    free(real);
    free(path);
    return is;
}

void store_remove(const char *folder)
{
    char *path = file_join(folder, PARTIALS_FOLDER);
    DIR *partials = opendir(path);
    for (const struct dirent *entry; partials && (entry = readdir(partials));)
        unlinkat(dirfd(partials), entry->d_name, 0);
    if (partials)
        closedir(partials);
    rmdir(path);
    free(path);
    remove_store_folder(folder);
}

static int open_lock(const char *folder, int flags)
{
    char *path = file_join(folder, WRITER_LOCK);
    int fd = open(path, flags | O_CLOEXEC, 0666);
    free(path);
    return fd;
}

bool store_is_busy(const char *folder)
{
    int fd = open_lock(folder, O_RDONLY);
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_WRLCK};
    bool busy = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return busy;
}

static bool take_lock(store *s, error *err)
{
    s->lock_fd = open_lock(s->folder, O_RDWR | O_CREAT);
    if (s->lock_fd < 0)
        return store_fail(s, errno, err);
    file_give_to_owner(s->folder, WRITER_LOCK);
    if (fcntl(s->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return store_fail(s, errno, err);
    return FAIL(err,
                "another tiptoe is writing to %s. Give it more seeds with tiptoe add, end it with tiptoe "
                "stop, or use another --dir",
                s->folder);
}

/* A mistyped --dir must not scatter files over a folder that is in use for something else. */
static bool make_folder(const store *s, error *err)
{
    DIR *folder = file_make_folders(s->folder, 0777) ? opendir(s->folder) : NULL;
    if (!folder)
        return FAIL(err, "cannot make the folder %s: %s", s->folder, strerror(errno));
    bool foreign = false;
    for (const struct dirent *entry; !foreign && (entry = readdir(folder));)
        foreign = entry->d_name[0] != '.' && !span_among(span_of(entry->d_name), DATA_FILE
                                                         " " WRITER_LOCK " " READERS_FILE " lost+found");
    closedir(folder);
    return !foreign ||
           FAIL(err, "%s holds other files and no crawl. Give --dir a new or empty folder", s->folder);
}

static size_t map_size(const store *s)
{
    struct statvfs disk;
    size_t size = MAP_BYTES;
    if (statvfs(s->folder, &disk) == 0)
        size = MIN(MAX(size, disk.f_blocks * disk.f_frsize), 16 * MAP_BYTES);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        size = MIN(size, MAX(limit.rlim_cur / 4, store_file_size(s) + limit.rlim_cur / 16));
    return size / MIB * MIB;
}

static void on_damage(MDB_env *env, const char *message)
{
    (void)message;
    const store *s = mdb_env_get_userctx(env);
    fprintf(stderr, "tiptoe: " DAMAGED "\n", s->folder);
    _exit(1);
}

/* Reading a page that the file lacks, or that the disk cannot give, raises this. */
static void on_bus_error(int signal_number)
{
    (void)signal_number;
    static const char message[] =
        "tiptoe: the crawl's " DATA_FILE " is damaged or cut short, or its disk is full or failing\n";
    _exit(write(STDERR_FILENO, message, sizeof message - 1) ? 1 : 2);
}

static int open_with(store *s, size_t size, unsigned flags)
{
    mdb_env_close(s->env);
    s->env = NULL;
    int code = mdb_env_create(&s->env);
    if (code)
        return code;
    mdb_env_set_userctx(s->env, s);
    mdb_env_set_assert(s->env, on_damage);
    mdb_env_set_maxdbs(s->env, TABLE_COUNT);
    mdb_env_set_maxreaders(s->env, MOST_READERS);
    mdb_env_set_mapsize(s->env, size);
    return mdb_env_open(s->env, s->folder, flags | MDB_NOTLS, 0666);
}

static int open_environment(store *s, store_mode mode)
{
    /* A crawl reads a page here and there. What lies around it is mostly bodies, and reading those ahead
     * would push the tables out of a cache that is too small for both. */
    unsigned flags = mode == STORE_READ ? MDB_RDONLY : mode == STORE_SWEEP ? 0 : MDB_NORDAHEAD;
    size_t size = map_size(s);
    int code = open_with(s, size, flags);
    /* Debuggers, and some kernels, allow fewer addresses than any limit says. */
    while ((code == ENOMEM || code == EINVAL) && (size /= 4) >= 16 * MIB)
        code = open_with(s, size, flags);
    /* One who may read but not write cannot enter the table of readers, which only a writer consults. */
    if (code == EACCES && mode == STORE_READ && !store_is_busy(s->folder))
        code = open_with(s, size, flags | MDB_NOLOCK);
    return code;
}

/* This is all of the migration from format 1 too: one transaction, so a kill leaves either format. */
static int create_tables(store *s, MDB_txn *txn)
{
    int code = 0;
    for (table t = 0; t < TABLE_COUNT && !code; t++)
        code = mdb_dbi_open(txn, table_name(t), MDB_CREATE, &s->tables[t]);
    char version[16];
    MDB_val key = {6, "format"},
            value = {(size_t)snprintf(version, sizeof version, "%d", FORMAT_VERSION), version};
    return code ? code : mdb_put(txn, s->tables[TABLE_META], &key, &value, 0);
}

static bool open_tables(store *s, MDB_txn *txn, store_mode mode, error *err)
{
    MDB_val key = {6, "format"}, value;
    uint64_t version;
    page_file pages = guard_pages(s);
    int code = tree_walk(&pages, guard_tree(txn, TABLE_META, &(guarded_table){0}), &(tree_visitor){0})
                   ? mdb_dbi_open(txn, table_name(TABLE_META), 0, &s->tables[TABLE_META])
                   : MDB_CORRUPTED;
    if (!code)
        code = mdb_get(txn, s->tables[TABLE_META], &key, &value);
    if (code || !span_to_number((span){value.mv_data, value.mv_size}, &version))
        return store_fail(s, code && code != MDB_NOTFOUND ? code : MDB_INVALID, err);
    if (!store_reads_format(s, version, err))
        return false;
    for (table t = 0; t < (version < 2 ? FIRST_TABLE_OF_FORMAT_2 : TABLE_COUNT) && !code; t++)
        code = mdb_dbi_open(txn, table_name(t), 0, &s->tables[t]);
    if (!code && version < FORMAT_VERSION && mode != STORE_READ)
        code = create_tables(s, txn);
    return !code || store_fail(s, code, err);
}

static bool fail_for_no_crawl(const store *s, error *err)
{
    return FAIL(err,
                "there is no crawl in %s. Name its folder with --dir, or start one with: tiptoe crawl URL",
                s->folder);
}

static bool prepare_tables(store *s, store_mode mode, error *err)
{
    MDB_envinfo info;
    mdb_env_info(s->env, &info);
    bool is_new = s->is_made_here = info.me_last_txnid == 0;
    if (is_new && mode != STORE_CREATE)
        return fail_for_no_crawl(s, err);
    MDB_txn *txn;
    int code = guard_open(s, mode != STORE_READ);
    if (code || (code = mdb_txn_begin(s->env, NULL, mode == STORE_READ ? MDB_RDONLY : 0, &txn)))
        return store_fail(s, code, err);
    if (is_new ? (code = create_tables(s, txn)) && !store_fail(s, code, err)
               : !open_tables(s, txn, mode, err)) {
        mdb_txn_abort(txn);
        return false;
    }
    code = mdb_txn_commit(txn);
    if (is_new)
        file_give_to_owner(s->folder, DATA_FILE);
    if (!code && is_new && !file_sync_folder(s->folder))
        code = errno;
    if (!code && is_new) /* Only now is there a row by which to find the map. */
        code = guard_open(s, true);
    return !code || store_fail(s, code, err);
}

static bool prepare_folder(store *s, store_mode mode, error *err)
{
    if (!store_exists(s->folder)) {
        if (access(s->folder, X_OK) != 0 && errno == EACCES)
            return store_fail(s, errno, err);
        if (mode != STORE_CREATE)
            return fail_for_no_crawl(s, err);
        if (!make_folder(s, err))
            return false;
    }
    return mode == STORE_READ || take_lock(s, err);
}

store *store_open(const char *folder, store_mode mode, error *err)
{
    store *s = mem_zeroed(sizeof *s);
    *s = (store){.folder = span_copy(span_of(folder)), .lock_fd = -1, .readers_fd = -1};
    signal(SIGBUS, on_bus_error);
    if (mode == STORE_READ)
        readers_defer_suspension();
    if (prepare_folder(s, mode, err)) {
        if (mode == STORE_LOCK)
            return s;
        int lock = lock_folder(folder, LOCK_SH), code = open_environment(s, mode);
        s->readers_id = readers_file_id(folder);
        file_give_to_owner(folder, READERS_FILE);
        close(lock);
        if (code ? store_fail(s, code, err) : prepare_tables(s, mode, err))
            return s;
    }
    store_close(s);
    return NULL;
}

store *store_open_temporary(error *err)
{
    char *folder = file_join(temporary_files_folder(), "tiptoe-XXXXXX");
    store *s = mkdtemp(folder) || FAIL(err, "cannot make %s: %s", folder, strerror(errno))
                   ? store_open(folder, STORE_CREATE, err)
                   : NULL;
    remove_store_folder(folder);
    free(folder);
    return s;
}

void store_close(store *s)
{
    if (!s)
        return;
    mdb_env_close(s->env);
    if (s->lock_fd >= 0)
        close(s->lock_fd);
    if (s->readers_fd >= 0)
        close(s->readers_fd);
    free(s->pages.checked);
    free(s->folder);
    free(s);
}

void store_read_ahead(const store *s, bool is_wanted)
{
    unsigned flags;
    MDB_envinfo info;
    if (!mdb_env_get_flags(s->env, &flags) && (flags & MDB_NORDAHEAD) && !mdb_env_info(s->env, &info))
        madvise((void *)s->pages.bytes, info.me_mapsize, is_wanted ? MADV_NORMAL : MADV_RANDOM);
}

bool store_is_replaced(const store *s)
{
    MDB_txn *txn = NULL;
    MDB_val key = {6, "format"}, value;
    bool is_migrated = !s->tables[FIRST_TABLE_OF_FORMAT_2] &&
                       !mdb_txn_begin(s->env, NULL, MDB_RDONLY, &txn) &&
                       !mdb_get(txn, s->tables[TABLE_META], &key, &value) &&
                       !span_is((span){value.mv_data, value.mv_size}, "1");
    mdb_txn_abort(txn);
    return is_migrated || readers_file_id(s->folder) != s->readers_id;
}

void store_release_readers(store *s)
{
    readers_release(s);
}

bool store_check_free_pages(const store *s, error *err)
{
    int code = guard_check_free_pages(s);
    return !code || store_fail(s, code, err);
}

uint64_t store_identity(const store *s)
{
    struct stat info = {0};
    fstat(s->lock_fd, &info);
    return info.st_ino ^ info.st_dev << 40;
}

uint64_t store_free_bytes(const store *s, uint64_t *size)
{
    struct statvfs disk;
    bool is_known = statvfs(s->folder, &disk) == 0 && disk.f_blocks;
    *size = is_known ? disk.f_blocks * disk.f_frsize : 0;
    return is_known ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

bool store_has_room(const store *s, error *err)
{
    uint64_t size, left = store_free_bytes(s, &size);
    return left >= MIN(RESERVE_BYTES, size / 20) || store_fail(s, ENOSPC, err);
}

void store_hold_versions(store *s)
{
    mdb_filehandle_t fd;
    mdb_env_get_fd(s->env, &fd);
    flock(fd, LOCK_SH);
}
