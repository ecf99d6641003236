/* export/entry.h: one URL as it travels from a store to an export, with all that the export will need
 * of the store. Entries travel in batches, over a pipe or over the network. */
#pragma once

#include "export/wishes.h"

enum {
    NEED_BODY = 1 << 0,
    NEED_SOURCE = 1 << 1,
    NEED_SITE_WISHES = 1 << 2,
    NEED_FACTS = 1 << 3,
    NEED_TEXT = 1 << 4,
    NEED_MARKDOWN = 1 << 5,
    NEED_ANCHORS = 1 << 6,
    NEED_MAIN_TEXT = 1 << 7,
    NEED_STORED = 1 << 8, /* The body as it is stored, which NEED_BODY implies. */
    NEED_BYLINE = 1 << 9,
    NEED_HEADINGS = 1 << 10,
    NEED_PICKED = 1 << 11,
    NEED_ITEMS = 1 << 12,
    NEED_LANGUAGE = 1 << 13,
    NEED_EARLIER = 1 << 14,
    NEED_ANY_SIZE = 1 << 15, /* A body that is too large to hold is streamed: see large.h. */
};

typedef struct {
    /* Of a URL that is queued or skipped, only url, discovery and detail are filled in. */
    fetch_record record;
    uint64_t cursor;
    span reason;   /* Why it was skipped. */
    span source;   /* The page that links to it. */
    span original; /* The URL that it is a duplicate of, */
    usec original_at;
    bool original_is_absent; /* which this export will not hold. */
    span site_wishes;        /* From robots.txt and tdmrep.json, as Content-Signal spells them. */
    span token;              /* The crawl's name in robots directives. */
    span codings, stored;
    span rendered;         /* As zstd. */
    uint64_t large_length; /* In place of `stored`, of the bytes that follow. */
    bool is_too_large;     /* To hold, so `stored` is empty. */
    span earlier;          /* In a feed, the entry of the version that it has changed. */
    bool as_served;
    bool is_withdrawn; /* It only tells that what was exported for the URL no longer holds. */
    bool is_damaged;
    bool is_piled;   /* A link that waits in a pile. The same URL may come again. */
    bool is_preview; /* It only tells when a store fetched the URL, so that the newest version can win. */
} entry;

void entry_encode(const entry *e, buf *batch);
bool entry_decode(wire *batch, entry *out);
