#include "storage/guard.h"

#include "base/mem.h"

#include <unistd.h>

#define TABLE_OF_TABLES 1 /* LMDB's handle for it. */

static bool read_at(const store *s, void *to, size_t len, size_t offset)
{
    mdb_filehandle_t fd;
    mdb_env_get_fd(s->env, &fd);
    return pread(fd, to, len, (off_t)offset) == (ssize_t)len;
}

/* Begins a transaction, and reads its head. A writer may replace that meanwhile, and then it starts over. */
static int begin_with_head(const store *s, MDB_txn **txn, head_page *out)
{
    for (int tries = 0; tries < 1000; tries++) {
        head_page heads[2], again;
        int code = mdb_txn_begin(s->env, NULL, MDB_RDONLY, txn);
        if (code)
            return code;
        size_t own = mdb_txn_id(*txn) % 2;
        bool is_sound = read_at(s, &again, sizeof again, own * s->pages.page_size);
        for (size_t i = 0; i < 2; i++)
            is_sound = is_sound && read_at(s, &heads[i], sizeof *heads, i * s->pages.page_size) &&
                       head_is_sound(&heads[i], i);
        if (!is_sound)
            break;
        *out = heads[own];
        if (out->commit == mdb_txn_id(*txn) && again.commit == out->commit &&
            again.tables.root == out->tables.root)
            return 0;
        mdb_txn_abort(*txn);
        *txn = NULL;
    }
    return MDB_CORRUPTED;
}

/* LMDB does not tell where it has mapped the file, but a row whose place in the file we know does. */
static int find_map(store *s, MDB_txn *txn, const page_tree *tables)
{
    page_file *f = &s->pages;
    char *page = mem_zeroed(f->page_size);
    int code = tables->depth == 1 && read_at(s, page, f->page_size, tables->root * f->page_size) &&
                       page_is_sound(f, page, tables->root, true)
                   ? 0
                   : MDB_CORRUPTED;
    span value = {0}, name = code ? value : leaf_row(f, page, 0, &value);
    MDB_val key = {name.len, (void *)name.ptr}, mapped;
    if (!code && value.len != sizeof(page_tree))
        code = MDB_INVALID;
    if (!code) /* It cannot be searched before that. */
        code = mdb_dbi_open(txn, NULL, 0, &(MDB_dbi){0});
    if (!code && !(code = mdb_get(txn, TABLE_OF_TABLES, &key, &mapped)))
        f->bytes = (const char *)mapped.mv_data - (value.ptr - page) - tables->root * f->page_size;
    free(page);
    return code;
}

typedef struct {
    size_t in_file, missing;
} shortfall;

static void excuse_free_page(void *context, size_t number)
{
    shortfall *s = context;
    s->missing -= number >= s->in_file && s->missing;
}

/* LMDB leaves its last pages unwritten if they were freed at once. Any other missing page is lost data. */
static bool has_its_pages(const store *s, const head_page *head, bool writes)
{
    page_file f = s->pages;
    f.count = data_file_size(s->folder) / f.page_size;
    shortfall lack = {f.count, head->last_page + 1 - MIN(f.count, head->last_page + 1)};
    return (!writes && !lack.missing) ||
           (free_pages_walk(&f, head, &(tree_visitor){&lack, .on_page = excuse_free_page}) && !lack.missing);
}

int guard_open(store *s, bool writes)
{
    MDB_stat stat;
    MDB_txn *txn = NULL;
    head_page head;
    mdb_env_stat(s->env, &stat);
    s->pages.page_size = stat.ms_psize;
    int code = begin_with_head(s, &txn, &head);
    if (!code && head.commit && !(code = find_map(s, txn, &head.tables))) {
        s->pages.checked_count = head.last_page + 1;
        s->pages.checked = mem_zeroed(head.last_page / 8 + 1);
        code = has_its_pages(s, &head, writes) ? 0 : MDB_CORRUPTED;
    }
    mdb_txn_abort(txn);
    return code;
}

int guard_check_free_pages(const store *s)
{
    MDB_txn *txn = NULL;
    head_page head;
    int code = begin_with_head(s, &txn, &head);
    if (!code && guard_pages(s).bytes && !has_its_pages(s, &head, true))
        code = MDB_CORRUPTED;
    mdb_txn_abort(txn);
    return code;
}

page_file guard_pages(const store *s)
{
    MDB_envinfo info;
    page_file f = s->pages;
    f.bytes = s->is_made_here ? NULL : f.bytes;
    if (f.bytes && !mdb_env_info(s->env, &info))
        f.count = info.me_last_pgno + 1;
    return f;
}

const page_tree *guard_tree(MDB_txn *txn, table which, guarded_table *g)
{
    MDB_val name = {strlen(table_name(which)), (void *)table_name(which)}, record;
    if (!g->is_known) {
        *g = (guarded_table){true, {.root = NO_PAGE}};
        if (!mdb_get(txn, TABLE_OF_TABLES, &name, &record) && record.mv_size == sizeof g->tree)
            memcpy(&g->tree, record.mv_data, sizeof g->tree);
    }
    return &g->tree;
}

bool guard_allows(const page_file *f, const page_tree *tree, guarded_table *g, span key, unsigned neighbours)
{
    bool is_within = g->first.ptr && span_compare(key, g->first) >= 0 && span_compare(key, g->last) < 0;
    if (tree->root == NO_PAGE || (is_within && !(neighbours & WITH_PREVIOUS)))
        return true;
    const char *leaf = tree_find_leaf(f, tree, key, neighbours);
    if (!leaf)
        return false;
    g->first = leaf_row(f, leaf, 0, &(span){0});
    g->last = leaf_row(f, leaf, leaf_row_count(leaf) - 1, &(span){0});
    return true;
}
