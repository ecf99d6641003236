/* maintenance/audit.h: checks every checksum in the store, and each table against the others. */
#pragma once

#include "storage/fetches.h"

typedef struct {
    const char *text;
    span url;            /* The URL that it costs, if that can be told. */
    discovery discovery; /* How the crawl came to it. */
    /* The row that is wrong. TABLE_META stands for any count. */
    table table;
    span key;
} finding;

typedef struct {
    uint64_t urls, fetches, body_bytes, findings;
} audit_totals;

/* It is called within a reading transaction, so it must not wait. */
typedef struct {
    void (*found)(void *context, const finding *what);
    void *context;
} audit_listener;

/* False if the store cannot be read. */
bool audit_store(store *s, const audit_listener *listener, audit_totals *totals, error *err);
bool meta_row_is_sound(span name, span value);
