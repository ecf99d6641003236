/* storage/store.h: a crawl's folder: one LMDB file of tables, and the lock of its one writer. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* Goes up whenever an older tiptoe would misread what is written. docs/format.md has the layout. */
#define FORMAT_VERSION 1

#define TABLES(X)                                                                                            \
    X(META, "meta")         /* name -> the format version, the settings, the state */                        \
    X(HOSTS, "hosts")       /* host id -> host_record */                                                     \
    X(DUE, "due")           /* parked?, time, host id -> nothing: hosts that have work */                    \
    X(ROBOTS, "robots")     /* host id, origin -> robots.txt */                                              \
    X(QUEUE, "queue")       /* host id, origin, number -> queue_entry */                                     \
    X(URLS, "urls")         /* url_key -> url_record */                                                      \
    X(REVISITS, "revisits") /* host id, time, the rest of a url_key -> nothing */                            \
    X(SKIPS, "skips")       /* domain, number -> skip_entry */                                               \
    X(SCOPE, "scope")       /* kind of scope, host or domain id, hash of a path prefix -> nothing */         \
    X(PATTERNS, "patterns") /* host or domain id, hash -> a count that trap rules keep */                    \
    X(SEEDS, "seeds")       /* url_key -> nothing: seeds that did not give a page at once */                 \
    X(CHORES, "chores")     /* kind, subject -> how far it has come */                                       \
    X(OUTBOX, "outbox")     /* number -> records for a cluster's journal */                                  \
    X(ALERTS, "alerts")     /* hash of a channel's name, number -> an alert that it has yet to send */       \
    X(LOG, "log")           /* number -> fetch_record */                                                     \
    X(BODIES, "bodies")     /* SHA-256 -> body_record */                                                     \
    X(PACKS, "packs")       /* number -> a piece of the one stream of compressed bodies */

#define TABLE_AS_ENUM(id, name) TABLE_##id,
typedef enum { TABLES(TABLE_AS_ENUM) TABLE_COUNT } table;

typedef enum {
    STORE_READ,
    STORE_WRITE,  /* Takes the writer's lock. */
    STORE_CREATE, /* The same, and makes the crawl if there is none. */
} store_mode;

typedef struct store store;

/* NULL on failure. A process opens a folder once at a time, and not across a fork. */
store *store_open(const char *folder, store_mode mode, error *err);
void store_close(store *s); /* Accepts NULL. */

bool store_exists(const char *folder);
/* Whether some process holds the writer's lock. */
bool store_is_busy(const char *folder);

const char *store_folder(const store *s);
uint64_t store_file_size(const store *s);
uint64_t store_identity(const store *s); /* A copy of the folder has another. */
/* The bytes that are free on its disk, and the disk's size. */
uint64_t store_free_bytes(const store *s, uint64_t *size);
const char *table_name(table t);

/* An empty store within the folder, which can be filled, closed, and put in the place of s. */
store *store_open_successor(const store *s, error *err);
bool store_install_successor(const store *s, error *err);
void store_drop_successor(const store *s);
/* Whether that has happened, so that a reader that stays must open the folder again. */
bool store_is_replaced(const store *s);

/* Lets go of the snapshots of readers that have died, which would make the file grow. */
void store_clear_dead_readers(store *s);
/* False, with the message, when the disk is so nearly full that writing should stop. */
bool store_has_room(const store *s, error *err);
