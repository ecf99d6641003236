/* storage/env.h: an open LMDB environment, its files, and the words for its failures. */
#pragma once

#include "base/error.h"
#include "storage/pages.h"
#include "storage/tables.h"

#include <lmdb.h>
#include <stdint.h>

#define DATA_FILE "data.mdb"
#define READERS_FILE "lock.mdb"
#define WRITER_LOCK "writer.lock"
#define DAMAGED                                                                                              \
    "%s is damaged or cut short. Restore it from a copy, or have tiptoe verify --repair save the rest"
#define DAMAGED_FILE "damaged.mdb"

typedef struct store {
    uint64_t readers_id;
    char *folder;
    MDB_env *env;
    int lock_fd, readers_fd;
    bool is_made_here;
    page_file pages;             /* See guard.h. */
    MDB_dbi tables[TABLE_COUNT]; /* 0 for one that its format lacks. */
} store;

/* Words an LMDB result or an errno for the user, and gives false. */
bool store_fail(const store *s, int code, error *err);

bool store_reads_format(const store *s, uint64_t version, error *err);

/* Gives a descriptor that holds the flock. */
int lock_folder(const char *folder, int how);
uint64_t readers_file_id(const char *folder);

uint64_t data_file_size(const char *folder);

void remove_store_folder(const char *folder);
