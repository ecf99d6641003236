/* storage/guard.h: checks each page of an open store just before LMDB uses it. A store that this process has
 * made needs none of that. */
#pragma once

#include "storage/env.h"

/* Checks the heads, the list of tables and the file's length; for a writer, the free pages too. Gives LMDB's
 * result. */
int guard_open(store *s, bool writes);

int guard_check_free_pages(const store *s);

/* What a transaction knows of one table. It begins zeroed. */
typedef struct {
    bool is_known;
    page_tree tree;
    span first, last; /* The keys of the leaf that was checked last. */
} guarded_table;

/* The pages that a transaction can see. `bytes` is NULL if they need no checks. */
page_file guard_pages(const store *s);
/* Of the table as it was when the transaction began. What has been written since is sound. */
const page_tree *guard_tree(MDB_txn *txn, table which, guarded_table *g);
bool guard_allows(const page_file *f, const page_tree *tree, guarded_table *g, span key, unsigned neighbours);
