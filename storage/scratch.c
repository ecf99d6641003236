#include "storage/scratch.h"

#include "base/digest.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <unistd.h>

#define FIRST_MAP_BYTES MIB
#define SLACK_BYTES (64 * KIB) /* For a commit's list of free pages. */
#define PAGES_A_WRITE 16       /* At the most: its path is copied and split. */

struct scratch {
    char *folder;
    uint64_t seed;
    MDB_env *env;
    MDB_txn *txn;
    MDB_dbi table;
    int code;
    size_t allotted;
    size_t room;     /* Bytes that are allotted and surely free. */
    size_t replaced; /* At most so many may lie in pages of large values that have left the tree. */
};

scratch *scratch_new(const char *folder)
{
    scratch *s = mem_zeroed(sizeof *s);
    *s = (scratch){.folder = span_copy(span_of(folder)), .seed = random_number()};
    return s;
}

bool scratch_check(const scratch *s, error *err)
{
    return !s->code || FAIL(err, "cannot use a temporary file in %s: %s", s->folder, mdb_strerror(s->code));
}

void scratch_free(scratch *s)
{
    if (!s)
        return;
    mdb_txn_abort(s->txn);
    mdb_env_close(s->env);
    free(s->folder);
    free(s);
}

/* Without a lock, a transaction may pass from thread to thread. Keys are hashes, so each write lands on
 * another page; through the map, a page is written to the disk once in a while and not at each commit. */
static int open_file(scratch *s)
{
    char *path = file_join(s->folder, ".temporary-XXXXXX");
    int fd = mkstemp(path), code = fd < 0 ? errno : mdb_env_create(&s->env);
    if (!code) {
        mdb_env_set_mapsize(s->env, FIRST_MAP_BYTES);
        code = mdb_env_open(s->env, path, MDB_NOSUBDIR | MDB_NOSYNC | MDB_NOLOCK | MDB_WRITEMAP, 0600);
    }
    if (fd >= 0) {
        unlink(path);
        close(fd);
    }
    free(path);
    return code;
}

static int begin(scratch *s, size_t map_bytes)
{
    int code = mdb_env_set_mapsize(s->env, map_bytes);
    if (!code)
        code = mdb_txn_begin(s->env, NULL, 0, &s->txn);
    return code ? code : mdb_dbi_open(s->txn, NULL, 0, &s->table);
}

/* At the most: the transaction may have copied each page of the tree once. */
static size_t bytes_in_use(const scratch *s, const MDB_envinfo *info)
{
    MDB_stat tree;
    mdb_stat(s->txn, s->table, &tree);
    size_t pages = info->me_last_pgno + tree.ms_branch_pages + tree.ms_leaf_pages + tree.ms_overflow_pages;
    return pages * tree.ms_psize + s->replaced;
}

/* The map can grow only between transactions. Its space is allotted before it is used, since a full disk
 * behind a map would be SIGBUS. */
static int allot(scratch *s, size_t need)
{
    MDB_envinfo info;
    mdb_filehandle_t fd;
    mdb_env_info(s->env, &info);
    mdb_env_get_fd(s->env, &fd);
    size_t used = bytes_in_use(s, &info);
    s->room = need + used / 8;
    size_t end = used + s->room + used / 64 + SLACK_BYTES;
    if (end <= s->allotted)
        return 0;
    if (end <= info.me_mapsize) {
        size_t from = s->allotted;
        s->allotted = MIN(end + end / 8, info.me_mapsize);
        return posix_fallocate(fd, (off_t)from, (off_t)(s->allotted - from));
    }
    int code = mdb_txn_commit(s->txn);
    s->txn = NULL;
    s->room = s->replaced = 0;
    return code ? code : begin(s, 4 * info.me_mapsize);
}

static bool make_room(scratch *s, size_t value_bytes)
{
    if (!s->code && !s->env && !(s->code = open_file(s)))
        s->code = begin(s, FIRST_MAP_BYTES);
    size_t need = value_bytes + PAGES_A_WRITE * (size_t)sysconf(_SC_PAGESIZE);
    while (!s->code && s->room < need)
        s->code = allot(s, need);
    s->room -= s->code ? 0 : need;
    s->replaced += value_bytes > KIB ? value_bytes + 4 * KIB : 0;
    return !s->code;
}

bool scratch_get(scratch *s, char kind, span key, span *value)
{
    wide_hash hash = wide_hash_of(key, s->seed + (unsigned char)kind);
    MDB_val k = {sizeof hash, &hash}, v;
    if (!s->txn || s->code || mdb_get(s->txn, s->table, &k, &v))
        return false;
    if (value)
        *value = (span){v.mv_data, v.mv_size};
    return true;
}

static bool put(scratch *s, char kind, span key, span value, unsigned flags)
{
    wide_hash hash = wide_hash_of(key, s->seed + (unsigned char)kind);
    MDB_val k = {sizeof hash, &hash}, v = {value.len, (void *)value.ptr};
    int code = make_room(s, value.len) ? mdb_put(s->txn, s->table, &k, &v, flags) : s->code;
    if (code == MDB_KEYEXIST)
        return false;
    s->code = code;
    return true;
}

bool scratch_add(scratch *s, char kind, span key, span value)
{
    return put(s, kind, key, value, MDB_NOOVERWRITE);
}

void scratch_set(scratch *s, char kind, span key, span value)
{
    put(s, kind, key, value, 0);
}
