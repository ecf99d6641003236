/* export/selection.h: which entries an export takes, and their reading from a store. */
#pragma once

#include "export/entry.h"

typedef enum { FROM_FETCHES, FROM_SKIPS, FROM_QUEUE } entry_origin;

typedef struct {
    const query *query;
    entry_origin from;
    unsigned needs;
    bool everything; /* And not only pages. */
    bool duplicates, duplicates_may_stand_in;
    bool assets;
    uint64_t after; /* Only fetches after this number. */
    bool previews;
    bool previews_in_full; /* The format wants them, with their records, even from one store. */
    bool withdrawn;        /* Also entries for URLs that may once have been exported, and now are not. */
    bool (*has_file)(const fetch_record *f); /* The format's, if `withdrawn` is set. */
    bool shows_markup;                       /* A row can change while the page's text stays as it was. */
} selection;

/* Whether every store gives previews first. Where several are merged, those show which has the newest
 * version. */
static inline bool selection_wants_previews(const selection *which, bool is_merged)
{
    return which->previews_in_full ||
           (is_merged && which->from == FROM_FETCHES && !which->query->all_versions);
}

/* Appends the next batch, in one short transaction. *cursor is empty at first, and again after the
 * last batch, which under --follow never comes. A batch may be empty before that. What is fetched after the
 * first call is left out. */
bool entries_read(store *s, const selection *which, site_book *sites, buf *cursor, buf *batch, error *err);
/* The number of the last fetch that has been looked at. */
uint64_t entries_cursor(span cursor);
