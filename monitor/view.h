/* monitor/view.h: one consistent look at a crawl. Keep it short, and print nothing while it is open. */
#pragma once

#include "storage/fetches.h"
#include "storage/hosts.h"
#include "storage/state.h"
#include "url/url.h"

typedef struct {
    store *store;
    txn *txn;
    crawl_state state;
    settings *settings;
    usec now, wall; /* The first is on the crawl's clock. */
    bool is_running;
    slot_set own;  /* See own_slots_get. */
    int64_t pages; /* Of the whole cluster, if it is a node. */
    unsigned steps;
} view;

bool view_open(view *v, store *s, error *err);
/* For each row of a long walk. Now and then it moves on to the newest snapshot, which ends what was read
 * from the old one. */
void view_step(view *v);
bool view_scan(view *v, scan *rows); /* That, and scan_next. */
bool view_close(view *v, error *err);

static inline bool view_owns(const view *v, host_id id)
{
    return slots_have(&v->own, host_slot(id));
}

/* The option whose budget holds the whole crawl back, or NULL. */
const char *view_spent_budget(const view *v);

/* The fetch that led to a URL, wherever the discovery names it by its URL. */
bool view_step_back(view *v, const discovery *d, fetch_record *out);

/* A time on the crawl's clock as a JSON date, or null. */
json_t *view_time(const view *v, usec crawl_time);

/* Finds a URL as a user typed it. Where the scheme is left out, the form that the crawl knows is
 * taken. Puts the finished URL in *text. False if it is no URL. */
bool view_find_url(view *v, span typed, buf *text, url_record *record, error *err);
bool view_is_circle(view *v, const url_record *record);
#define CIRCLE_OF_REDIRECTS "its redirects go round in a circle"
/* The URL and the discovery of a record, whatever its state. The URL is appended to *text. */
bool view_read_url(view *v, const url_key *key, const url_record *record, buf *text, discovery *out);
