#include "storage/scratch.h"

#include "base/digest.h"
#include "base/file.h"

#include <errno.h>
#include <lmdb.h>
#include <unistd.h>

#define FIRST_MAP_BYTES (256 * MIB)
#define WRITES_A_COMMIT 2000
#define MOST_BYTES_A_COMMIT (64 * MIB)

struct scratch {
    char *folder;
    uint64_t seed;
    MDB_env *env;
    MDB_txn *txn;
    MDB_dbi table;
    int code;
    unsigned writes;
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

/* Without a lock, a transaction may pass from thread to thread. */
static int open_file(scratch *s)
{
    char *path = file_join(s->folder, ".temporary-XXXXXX");
    int fd = mkstemp(path), code = fd < 0 ? errno : mdb_env_create(&s->env);
    if (!code) {
        mdb_env_set_mapsize(s->env, FIRST_MAP_BYTES);
        code = mdb_env_open(s->env, path, MDB_NOSUBDIR | MDB_NOSYNC | MDB_NOLOCK, 0600);
    }
    if (fd >= 0) {
        unlink(path);
        close(fd);
    }
    free(path);
    return code;
}

static int renew(scratch *s)
{
    int code = s->txn ? mdb_txn_commit(s->txn) : open_file(s);
    s->txn = NULL;
    s->writes = 0;
    MDB_envinfo info;
    if (!code && !(code = mdb_env_info(s->env, &info)) &&
        info.me_last_pgno * 4 * KIB + MOST_BYTES_A_COMMIT > info.me_mapsize)
        code = mdb_env_set_mapsize(s->env, 2 * info.me_mapsize);
    if (!code)
        code = mdb_txn_begin(s->env, NULL, 0, &s->txn);
    return code ? code : mdb_dbi_open(s->txn, NULL, 0, &s->table);
}

static bool is_usable(scratch *s)
{
    if (!s->code && (!s->txn || s->writes >= WRITES_A_COMMIT))
        s->code = renew(s);
    return !s->code;
}

bool scratch_get(scratch *s, char kind, span key, span *value)
{
    wide_hash hash = wide_hash_of(key, s->seed + (unsigned char)kind);
    MDB_val k = {sizeof hash, &hash}, v;
    if (!is_usable(s) || mdb_get(s->txn, s->table, &k, &v))
        return false;
    if (value)
        *value = (span){v.mv_data, v.mv_size};
    return true;
}

static bool put(scratch *s, char kind, span key, span value, unsigned flags)
{
    wide_hash hash = wide_hash_of(key, s->seed + (unsigned char)kind);
    MDB_val k = {sizeof hash, &hash}, v = {value.len, (void *)value.ptr};
    int code = is_usable(s) ? mdb_put(s->txn, s->table, &k, &v, flags) : s->code;
    if (code == MDB_KEYEXIST)
        return false;
    s->code = code;
    s->writes++;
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
