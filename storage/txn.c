#include "storage/txn.h"

#include "base/wire.h"
#include "storage/guard.h"
#include "storage/readers.h"

#include <sys/file.h>

#define PAGE_BYTES 4096
#define NUMBER_BYTES 8
#define WEIGHT_A_COMMIT (32 * MIB)
#define TOUCHED_BITS (1 << 18)

struct txn {
    store *store;
    MDB_txn *mdb;
    /* A cursor that already stands on the right page spares the walk from the root. */
    MDB_cursor *cursors[TABLE_COUNT];
    page_file pages;
    guarded_table guarded[TABLE_COUNT];
    bool writes;
    int code;
    size_t weight;
    unsigned char *touched; /* A bit for each page of memory that a write has landed on. */
};

static txn *begin(store *s, unsigned flags)
{
    txn *t = mem_zeroed(sizeof *t);
    t->store = s;
    t->writes = !(flags & MDB_RDONLY);
    snapshot_begun();
    t->code = mdb_txn_begin(s->env, NULL, flags, &t->mdb);
    t->pages = guard_pages(s);
    return t;
}

txn *txn_read(store *s)
{
    return begin(s, MDB_RDONLY);
}

txn *txn_write(store *s)
{
    return begin(s, 0);
}

static void close_cursors(txn *t)
{
    for (table which = 0; which < TABLE_COUNT; which++) {
        mdb_cursor_close(t->cursors[which]);
        t->cursors[which] = NULL;
    }
}

bool txn_commit(txn *t, error *err)
{
    close_cursors(t);
    if (!t->code) {
        t->code = mdb_txn_commit(t->mdb);
        t->mdb = NULL;
    }
    bool ok = !t->code || store_fail(t->store, t->code, err);
    txn_abort(t);
    return ok;
}

bool txn_commit_if_heavy(txn **t, error *err)
{
    if ((*t)->weight <= WEIGHT_A_COMMIT)
        return true;
    store *s = (*t)->store;
    bool ok = txn_commit(*t, err);
    *t = txn_write(s);
    return ok;
}

void txn_abort(txn *t)
{
    if (!t)
        return;
    close_cursors(t);
    mdb_txn_abort(t->mdb);
    snapshot_ended();
    free(t->touched);
    free(t);
}

bool txn_failed(const txn *t)
{
    return t->code != 0;
}

void txn_mark_damaged(txn *t)
{
    if (!t->code)
        t->code = MDB_CORRUPTED;
}

size_t txn_weight(const txn *t)
{
    return t->weight;
}

static MDB_val val_of(span s)
{
    return (MDB_val){s.len, (void *)(s.len ? s.ptr : "")};
}

static span span_of_val(MDB_val v)
{
    return (span){v.mv_data, v.mv_size};
}

static bool have_cursor(txn *t, table which)
{
    if (!t->store->tables[which])
        return false;
    if (!t->code && !t->cursors[which])
        t->code = mdb_cursor_open(t->mdb, t->store->tables[which], &t->cursors[which]);
    return !t->code;
}

/* Whether LMDB may be let loose on the pages around a key. */
static bool may_reach(txn *t, table which, span key, unsigned neighbours)
{
    guarded_table *g = &t->guarded[which];
    if (t->pages.bytes && !t->code &&
        !guard_allows(&t->pages, guard_tree(t->mdb, which, g), g, key, neighbours))
        txn_mark_damaged(t);
    return !t->code;
}

static bool move(txn *t, table which, MDB_cursor_op op, MDB_val *key, MDB_val *value)
{
    if (!have_cursor(t, which))
        return false;
    int code = mdb_cursor_get(t->cursors[which], key, value, op);
    if (code != MDB_NOTFOUND)
        t->code = code;
    /* Bodies have checksums, so a reader loses only those that a damaged page holds. */
    if (!code && t->pages.bytes && (t->writes || which != TABLE_PACKS) &&
        !page_value_is_sound(&t->pages, span_of_val(*value)))
        txn_mark_damaged(t);
    return !code && !t->code;
}

bool txn_get(txn *t, table which, span key, span *value)
{
    MDB_val k = val_of(key), v;
    bool found = may_reach(t, which, key, 0) && move(t, which, MDB_SET, &k, &v);
    if (value)
        *value = found ? span_of_val(v) : SPAN("");
    return found;
}

/* LMDB copies a page once, however many of its keys change. */
static void weigh_page(txn *t, table which)
{
    MDB_val key, value;
    if (!move(t, which, MDB_GET_CURRENT, &key, &value))
        return;
    t->touched = t->touched ? t->touched : mem_zeroed(TOUCHED_BITS / 8);
    uintptr_t page = (uintptr_t)key.mv_data / PAGE_BYTES % TOUCHED_BITS;
    t->weight += t->touched[page / 8] >> page % 8 & 1 ? 0 : PAGE_BYTES;
    t->touched[page / 8] |= (unsigned char)(1 << page % 8);
}

void txn_put(txn *t, table which, span key, span value)
{
    MDB_val k = val_of(key), v = val_of(value);
    if (t->pages.bytes) /* The value that it replaces is checked too. */
        txn_get(t, which, key, NULL);
    if (have_cursor(t, which))
        t->code = mdb_cursor_put(t->cursors[which], &k, &v, 0);
    t->weight += value.len > PAGE_BYTES / 2 ? value.len : 0;
    weigh_page(t, which);
}

void txn_delete(txn *t, table which, span key)
{
    if (may_reach(t, which, key, WITH_PREVIOUS | WITH_NEXT) && txn_get(t, which, key, NULL)) {
        weigh_page(t, which);
        t->code = mdb_cursor_del(t->cursors[which], 0);
        /* A delete can leave the cursor on a page that is gone, so the next use starts from the root. */
        mdb_cursor_close(t->cursors[which]);
        t->cursors[which] = NULL;
    }
}

void txn_clear(txn *t, table which)
{
    close_cursors(t);
    if (t->pages.bytes && !t->code &&
        !tree_walk(&t->pages, guard_tree(t->mdb, which, &t->guarded[which]), &(tree_visitor){0}))
        txn_mark_damaged(t);
    if (!t->code)
        t->code = mdb_drop(t->mdb, t->store->tables[which], 0);
    t->weight += PAGE_BYTES;
}

uint64_t txn_count(txn *t, table which)
{
    MDB_stat stat = {0};
    if (!t->code && t->store->tables[which])
        t->code = mdb_stat(t->mdb, t->store->tables[which], &stat);
    return stat.ms_entries;
}

bool txn_get_numbered(txn *t, table which, uint64_t number, span *value)
{
    char key[NUMBER_BYTES];
    wire_set_fixed(key, number, sizeof key);
    return txn_get(t, which, (span){key, sizeof key}, value);
}

void txn_put_numbered(txn *t, table which, uint64_t number, span value)
{
    char key[NUMBER_BYTES];
    wire_set_fixed(key, number, sizeof key);
    txn_put(t, which, (span){key, sizeof key}, value);
}

uint64_t txn_last_number(txn *t, table which)
{
    MDB_val key, value;
    return may_reach(t, which, SPAN("\xff\xff\xff\xff\xff\xff\xff\xff"), 0) &&
                   move(t, which, MDB_LAST, &key, &value)
               ? wire_fixed_at(span_of_val(key), 0, NUMBER_BYTES)
               : 0;
}

json_t *txn_get_json(txn *t, table which, span key)
{
    span text;
    if (!txn_get(t, which, key, &text))
        return NULL;
    json_t *value = json_read(text);
    if (!value)
        txn_mark_damaged(t);
    return value;
}

void txn_put_json(txn *t, table which, span key, const json_t *value)
{
    buf text = {0};
    json_write(value, &text);
    txn_put(t, which, key, buf_span(&text));
    buf_free(&text);
}

scan scan_from(table which, span from, size_t prefix_len)
{
    scan s = {.which = which, .key_len = MIN(from.len, KEY_MOST_BYTES)};
    s.prefix_len = MIN(prefix_len, s.key_len);
    if (s.key_len)
        memcpy(s.key, from.ptr, s.key_len);
    return s;
}

scan scan_prefix(table which, span prefix)
{
    return scan_from(which, prefix, prefix.len);
}

scan scan_slot(table which, unsigned slot)
{
    return scan_prefix(which, (span){&(char){(char)slot}, 1});
}

scan scan_after_number(table which, uint64_t number)
{
    char key[NUMBER_BYTES];
    wire_set_fixed(key, number + 1, sizeof key);
    return scan_from(which, (span){key, sizeof key}, 0);
}

void scan_resume(scan *s, span last)
{
    if (!last.len)
        return;
    *s = scan_from(s->which, last, s->prefix_len);
    s->started = true;
}

bool scan_next(txn *t, scan *s)
{
    MDB_val key = val_of(scan_key(s)), value;
    if (!may_reach(t, s->which, scan_key(s), WITH_NEXT) ||
        !move(t, s->which, s->key_len ? MDB_SET_RANGE : MDB_FIRST, &key, &value))
        return false;
    if (s->started && span_equal(span_of_val(key), scan_key(s)) && !move(t, s->which, MDB_NEXT, &key, &value))
        return false;
    if (key.mv_size > KEY_MOST_BYTES || span_compare(span_of_val(key), scan_key(s)) < s->started)
        txn_mark_damaged(t);
    if (t->code || !span_starts(span_of_val(key), span_first(scan_key(s), s->prefix_len)))
        return false;
    memcpy(s->key, key.mv_data, key.mv_size);
    s->key_len = key.mv_size;
    s->value = span_of_val(value);
    s->started = true;
    return true;
}

void txn_delete_numbered(txn *t, table which, uint64_t number)
{
    char key[8];
    wire_set_fixed(key, number, sizeof key);
    txn_delete(t, which, (span){key, sizeof key});
}

bool txn_versions_are_held(const txn *t)
{
    mdb_filehandle_t fd;
    mdb_env_get_fd(t->store->env, &fd);
    return flock(fd, LOCK_EX | LOCK_NB) != 0 || flock(fd, LOCK_UN) != 0;
}
