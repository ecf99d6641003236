/* storage/store.h: a crawl's folder: one LMDB file of tables, and the lock of its one writer. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "storage/tables.h"

typedef enum {
    STORE_READ,
    STORE_WRITE,  /* Takes the writer's lock. */
    STORE_CREATE, /* The same, and makes the crawl if there is none. */
    STORE_SWEEP,  /* Takes the writer's lock, in order to read all of it. */
    STORE_LOCK,   /* Takes only the lock, and leaves the file unopened, for it may be damaged. */
} store_mode;

typedef struct store store;

/* NULL on failure. A process opens a folder once at a time, and not across a fork. */
store *store_open(const char *folder, store_mode mode, error *err);
/* An empty one whose files have no names, so that it goes when it is closed. */
store *store_open_temporary(error *err);
void store_close(store *s); /* Accepts NULL. */

/* Deletes a crawl that no one has open, and its folder if nothing else is in that. */
void store_remove(const char *folder);
bool store_exists(const char *folder);
bool store_is_readable_by_all(const char *folder);
/* Whether some process holds the writer's lock. */
bool store_is_busy(const char *folder);

const char *store_folder(const store *s);
uint64_t store_file_size(const store *s);
uint64_t store_identity(const store *s); /* A copy of the folder has another. */
/* The bytes that are free on its disk, and the disk's size. */
uint64_t store_free_bytes(const store *s, uint64_t *size);

/* A crawl's own process reads no page ahead. A thread of it that goes through the log asks for that
 * meanwhile. */
void store_read_ahead(const store *s, bool is_wanted);

/* Whether a reader that stays must open the folder again: it has been compacted or migrated. */
bool store_is_replaced(const store *s);

/* Until it is closed, a crawl under --keep deletes no records of fetches. */
void store_hold_versions(store *s);
/* Frees the snapshots of readers that have died or are suspended, which would make the file grow. */
void store_release_readers(store *s);
/* Checks the list of free pages, which a reader has no other cause to look at. */
bool store_check_free_pages(const store *s, error *err);
/* False, with the message, when the disk is so nearly full that writing should stop. */
bool store_has_room(const store *s, error *err);
