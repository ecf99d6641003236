/* storage/lmdb.h: what store.c, txn.c and successor.c share. */
#pragma once

#include "storage/store.h"

#include <lmdb.h>

#define DATA_FILE "data.mdb"
#define READERS_FILE "lock.mdb"
#define WRITER_LOCK "writer.lock"

struct store {
    uint64_t readers_id;
    char *folder;
    MDB_env *env;
    int lock_fd;
    MDB_dbi tables[TABLE_COUNT];
};

/* Words an LMDB result or an errno for the user, and gives false. */
bool store_fail(const store *s, int code, error *err);

/* Gives a descriptor that holds the flock. */
int lock_folder(const char *folder, int how);
uint64_t readers_file_id(const char *folder);
