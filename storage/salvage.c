#include "storage/salvage.h"

#include "base/file.h"
#include "base/spool.h"
#include "storage/env.h"

#include <fcntl.h>

typedef struct {
    page_file file;
    head_page head;
    page_tree trees[TABLE_COUNT];
} snapshot;

typedef struct {
    store *to;
    txn *txn;
    table table;
    span last_key;
    unsigned char *reached; /* A bit for each page. */
    size_t page_count;
    table lost_branch; /* TABLE_COUNT if none has. */
    unsigned lost_branches;
    bool ok;
    salvage_result *result;
    error *err;
} salvager;

static void note_tree(void *context, span name, span value)
{
    snapshot *s = context;
    for (table t = 0; t < TABLE_COUNT; t++)
        if (span_equal(name, span_of(table_name(t))) && value.len == sizeof(page_tree))
            memcpy(&s->trees[t], value.ptr, value.len);
}

static bool read_head(span file, size_t offset, snapshot *out)
{
    if (offset + sizeof out->head > file.len)
        return false;
    memcpy(&out->head, file.ptr + offset, sizeof out->head);
    size_t size = out->head.free_pages.page_size;
    if (!head_is_sound(&out->head, offset != 0) || (offset && offset != size))
        return false;
    out->file = (page_file){file.ptr, size, file.len / size};
    return true;
}

static bool read_trees(snapshot *s)
{
    for (table t = 0; t < TABLE_COUNT; t++)
        s->trees[t].root = NO_PAGE;
    return tree_walk(&s->file, &s->head.tables, &(tree_visitor){s, note_tree}) &&
           s->trees[TABLE_META].root != NO_PAGE;
}

/* The newer comes first. The second head's place is a page's size, which a damaged first does not tell. */
static size_t read_heads(span file, snapshot out[2])
{
    size_t count = 0;
    for (size_t offset = 0; offset <= 64 * KIB && count < 2; offset = MAX(2 * offset, KIB))
        count += read_head(file, offset, &out[count]);
    if (count == 2 && out[1].head.commit > out[0].head.commit) {
        snapshot older = out[0];
        out[0] = out[1];
        out[1] = older;
    }
    return count;
}

static void copy_row(void *context, span key, span value)
{
    salvager *s = context;
    uint64_t version;
    if (!s->to)
        return;
    if (s->table == TABLE_META && span_is(key, "format") && span_to_number(value, &version))
        s->ok = s->ok && store_reads_format(s->to, version, s->err);
    else if (s->ok && key.len <= KEY_MOST_BYTES)
        txn_put(s->txn, s->table, key, value);
    s->ok = s->ok && txn_commit_if_heavy(&s->txn, s->err);
}

/* A key that is out of order is damage too, which to write the rows anew mends. */
static void copy_next_row(void *context, span key, span value)
{
    salvager *s = context;
    s->result->damaged_pages += key.len > KEY_MOST_BYTES || span_compare(key, s->last_key) <= 0;
    s->last_key = key;
    copy_row(s, key, value);
}

static void mark_reached(void *context, size_t number)
{
    salvager *s = context;
    if (number < s->page_count)
        s->reached[number / 8] |= (unsigned char)(1 << number % 8);
}

static void count_damage(void *context, size_t number, bool is_branch)
{
    (void)number;
    salvager *s = context;
    s->result->damaged_pages++;
    s->lost_branches += is_branch && s->lost_branch != s->table;
    s->lost_branch = is_branch ? s->table : s->lost_branch;
}

/* Leaves that are neither in a tree nor free can only have hung on the branch that is lost. */
static void copy_orphans(salvager *s, const snapshot *from)
{
    tree_visitor marker = {s, .on_page = mark_reached};
    tree_walk(&from->file, &from->head.tables, &marker);
    bool knows_free_pages = free_pages_walk(&from->file, &from->head, &marker);
    s->result->damaged_pages += !knows_free_pages;
    s->table = s->lost_branch;
    for (size_t number = 2; knows_free_pages && s->lost_branches == 1 && number <= from->head.last_page &&
                            number < s->page_count;
         number++)
        if (!(s->reached[number / 8] >> number % 8 & 1))
            leaf_walk(&from->file, number, &(tree_visitor){s, copy_row});
}

static void copy_tables(salvager *s, const snapshot *from, const snapshot *before)
{
    /* Most of `meta` is written anew by each commit, so the one before has it on other pages. */
    bool lacks_meta = !tree_walk(&from->file, &from->trees[TABLE_META], &(tree_visitor){0});
    s->table = TABLE_META;
    s->result->has_lost_meta = lacks_meta;
    if (lacks_meta && before)
        tree_walk(&before->file, &before->trees[TABLE_META], &(tree_visitor){s, copy_row});
    for (s->table = 0; s->table < TABLE_COUNT; s->table++, s->last_key.len = 0)
        tree_walk(&from->file, &from->trees[s->table],
                  &(tree_visitor){s, copy_next_row, mark_reached, count_damage, s->table == TABLE_PACKS});
    copy_orphans(s, from);
}

static bool salvage_file(span file, salvager *s)
{
    snapshot found[2];
    size_t heads = read_heads(file, found);
    const snapshot *newer = heads && read_trees(&found[0]) ? &found[0] : NULL,
                   *older = heads == 2 && read_trees(&found[1]) ? &found[1] : NULL;
    s->result->damaged_pages = s->result->may_lack_last_commit = heads < 2 || !newer;
    if (!newer && !older)
        return false;
    s->page_count = found->file.count;
    s->reached = mem_zeroed(s->page_count / 8 + 1);
    copy_tables(s, newer ? newer : older, newer ? older : NULL);
    free(s->reached);
    return true;
}

bool store_salvage(const store *damaged, store *to, salvage_result *result, error *err)
{
    char *path = file_join(damaged->folder, DATA_FILE);
    span file = spool_of_file(open(path, O_RDONLY | O_CLOEXEC), data_file_size(damaged->folder));
    free(path);
    *result = (salvage_result){0};
    salvager s = {to,         to ? txn_write(to) : NULL, .lost_branch = TABLE_COUNT,
                  .ok = true, .result = result,          .err = err};
    bool ok = (salvage_file(file, &s) ||
               FAIL(err, "nothing can be read of the " DATA_FILE " in %s: restore it from a copy",
                    damaged->folder)) &&
              s.ok;
    spool_release(&file);
    if (ok && to)
        return txn_commit(s.txn, err);
    txn_abort(s.txn);
    return ok;
}
