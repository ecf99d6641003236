/* storage/tables.h: the tables of a crawl, each with its key and its value. */
#pragma once

/* Goes up whenever an older tiptoe would misread what is written. docs/format.md has the layout. */
#define FORMAT_VERSION 2
#define PARTIALS_FOLDER "partial" /* Beside the tables: downloads that broke off. */

#define TABLES(X)                                                                                            \
    X(META, "meta")         /* name -> the format version, the settings, the state */                        \
    X(HOSTS, "hosts")       /* host id -> host_record */                                                     \
    X(DUE, "due")           /* lane, time, host id -> nothing: hosts that have work */                       \
    X(ROBOTS, "robots")     /* host id, origin -> robots.txt; with one more byte, notes on it */             \
    X(QUEUE, "queue")       /* host id, origin, number -> queue_entry */                                     \
    X(URLS, "urls")         /* url_key -> url_record */                                                      \
    X(REVISITS, "revisits") /* host id, time, the rest of a url_key -> nothing */                            \
    X(SKIPS, "skips")       /* domain, number -> skip_entry */                                               \
    X(SCOPE, "scope")       /* kind of scope, host or domain id, hash of a path prefix -> nothing */         \
    X(PATTERNS, "patterns") /* host or domain id, hash -> a count that trap rules keep */                    \
    X(SEEDS, "seeds")       /* url_key -> nothing: seeds that did not give a page at once */                 \
    X(TASKS, "chores")      /* kind, subject -> how far it has come */                                       \
    X(OUTBOX, "outbox")     /* number -> records for a cluster's journal */                                  \
    X(ALERTS, "alerts")     /* hash of a channel's name, number -> an alert that it has yet to send */       \
    X(LOG, "log")           /* number -> fetch_record */                                                     \
    X(BODIES, "bodies")     /* SHA-256 -> body_record */                                                     \
    X(PACKS, "packs")       /* number -> a piece of the one stream of compressed bodies */                   \
    X(PILES, "piles")       /* slot, number -> pile_entry after pile_entry */                                \
    X(ORDERS, "orders")     /* id -> an order of a cluster that has been carried out */                      \
    X(FREED, "freed")       /* number of a piece -> how many of its bytes no body needs any more */

#define TABLE_AS_ENUM(id, name) TABLE_##id,
typedef enum { TABLES(TABLE_AS_ENUM) TABLE_COUNT } table;

/* Format 1 lacks these, and a reader takes them for empty. */
#define FIRST_TABLE_OF_FORMAT_2 TABLE_PILES

const char *table_name(table t);
