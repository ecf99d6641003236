/* storage/txn.h: transactions on the store.
 *
 * The first error sticks: after it reads find nothing and writes do nothing, and the transaction's
 * end reports it. So callers check once. A span that a read gives is good until the next write.
 * Keep a reading transaction short, and never wait within one: it keeps old pages from reuse. */
#pragma once

#include "base/json.h"
#include "storage/store.h"

#define KEY_MOST_BYTES 48

typedef struct txn txn;

txn *txn_read(store *s);
txn *txn_write(store *s); /* From one thread at a time. */
/* Each ends the transaction. The commit of a writer is synced. */
bool txn_commit(txn *t, error *err);
/* For a long run of writes: once they hold much memory, commits them and puts a new transaction in *t. */
bool txn_commit_if_heavy(txn **t, error *err);
void txn_abort(txn *t); /* Accepts NULL. */

bool txn_failed(const txn *t);
/* For a record that cannot be decoded. */
void txn_mark_damaged(txn *t);
/* Whether a reader has called store_hold_versions. */
bool txn_versions_are_held(const txn *t);
/* About the memory that the writes so far hold. */
size_t txn_weight(const txn *t);

bool txn_get(txn *t, table which, span key, span *value); /* `value` may be NULL. */
void txn_put(txn *t, table which, span key, span value);
void txn_delete(txn *t, table which, span key);
void txn_clear(txn *t, table which);
uint64_t txn_count(txn *t, table which);

/* For the tables whose key is one number. */
bool txn_get_numbered(txn *t, table which, uint64_t number, span *value);
void txn_put_numbered(txn *t, table which, uint64_t number, span value);
void txn_delete_numbered(txn *t, table which, uint64_t number);
uint64_t txn_last_number(txn *t, table which); /* 0 if it is empty. */

json_t *txn_get_json(txn *t, table which, span key); /* The caller owns it. NULL if it is not there. */
void txn_put_json(txn *t, table which, span key, const json_t *value);

/* A place in a table. It holds a key and no cursor, so it outlives writes and transactions. */
typedef struct {
    table which;
    size_t prefix_len, key_len;
    bool started;
    char key[KEY_MOST_BYTES];
    span value;
} scan;

/* The keys that begin with the prefix. */
scan scan_prefix(table which, span prefix);
/* The keys from `from` on that begin with its first `prefix_len` bytes. */
scan scan_from(table which, span from, size_t prefix_len);
scan scan_slot(table which, unsigned slot); /* Of a table whose keys begin with one. */
scan scan_after_number(table which, uint64_t number);
/* Goes on after a key that an earlier scan of the same rows came to. An empty one changes nothing. */
void scan_resume(scan *s, span last);
bool scan_next(txn *t, scan *s);

static inline span scan_key(const scan *s)
{
    return (span){s->key, s->key_len};
}
