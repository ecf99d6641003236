/* storage/urls.h: what is kept about a URL: its record, and its entry in the queue or among the skips. */
#pragma once

#include "base/clock.h"
#include "base/ids.h"
#include "base/reasons.h"
#include "storage/txn.h"
#include "url/url.h"

/* These numbers are stored. */
enum {
    FOUND_AS_SEED = 1 << 0,
    FOUND_MOVED = 1 << 1, /* A seed's redirects led here. */
    FOUND_AS_SITEMAP = 1 << 2,
    FOUND_NOFOLLOW = 1 << 3,
    FOUND_GUESSED = 1 << 4, /* The seed had no scheme, so other forms of it may be tried. */
    FOUND_AS_ASSET = 1 << 5,
    FOUND_COOKIE_SET = 1 << 6,  /* By a redirect on the way here. */
    FOUND_TRIED_TWICE = 1 << 7, /* Its own redirects have led back to it. */
    FOUND_IN_LOOP = 1 << 8,     /* Under a page that is a copy of one above it, which led there. */
    FOUND_AS_SIGN_OUT = 1 << 9, /* By the text of its links. */
    FOUND_AS_PART = 1 << 10,    /* An asset that only a page in the browser has asked for. It has no turns. */
};

#define MOST_REDIRECTS 20

/* How the crawl came to a URL. */
typedef struct {
    unsigned flags;
    uint32_t depth, hops; /* Links from a seed, and redirects in a row. */
    uint64_t via;         /* The fetch that led here, by its number in the log, or 0. */
    span via_url;         /* In its place, where that fetch is not in this log. */
} discovery;

void discovery_encode(const discovery *l, buf *out);
discovery discovery_decode(wire *in);

/* A URL at the frontier's door. */
typedef struct {
    url url;
    discovery discovery;
    usec modified; /* By a sitemap, on the wall clock, or 0. */
    int priority;  /* Of a seed. */
    usec order;    /* Hosts that are new in one batch of seeds take their first turns in this order. */
} offer;

typedef enum {
    URL_UNKNOWN,
    URL_QUEUED,
    URL_FETCHED,
    URL_FAILED,
    URL_SKIPPED,
    URL_ELSEWHERE, /* A seed that has been passed to the holder of its slot. */
} url_state;

const char *url_state_name(url_state state);

/* What the present version of a URL is. */
typedef enum { HOLDS_NOTHING, HOLDS_OTHER, HOLDS_PAGE, HOLDS_DUPLICATE } holding;

/* Whether its present version is a page that may need its scripts, or one that has had them run. */
typedef enum { SCRIPTS_NEEDLESS, SCRIPTS_WANTED, SCRIPTS_RUN } scripting;

typedef struct {
    url_state state;
    holding holds;
    unsigned flags;
    uint32_t depth, visit;
    uint32_t origin; /* With `place`, its entry in the queue. For a skipped URL: its domain. */
    uint64_t position;
    uint64_t latest;  /* Its last fetch in the log, whatever came of it. */
    uint64_t current; /* Its last fetch that did not fail. */
    /* In seconds, on the crawl's clock. */
    int64_t checked_at, revisit_at; /* The latter is 0 unless it has a row in TABLE_REVISITS. */
    int64_t steadiness;             /* Grows while it does not change. */
    uint32_t revisit_attempts;
    scripting scripts;
    bool renders_stored; /* Its revisit needs only the browser, and no request. */
} url_record;

bool url_record_decode(span bytes, url_record *out);
/* False, with a zeroed record, for a URL that the crawl has not met. */
bool url_record_get(txn *t, const url_key *key, url_record *out);
void url_record_put(txn *t, const url_key *key, const url_record *r);

static inline bool url_is_concluded(const url_record *r)
{
    return r->state == URL_FETCHED || r->state == URL_FAILED;
}

/* Whether it can be queued or visited again. A part comes again only with its page. */
static inline bool url_has_turns(const url_record *r)
{
    return url_is_concluded(r) && !(r->flags & FOUND_AS_PART);
}

/* The fetch that stands for the URL in an export. */
static inline uint64_t url_record_shown(const url_record *r)
{
    return r->current ? r->current : r->latest;
}

/* Whether it belongs in TABLE_SEEDS. */
static inline bool url_is_pageless_seed(const url_record *r)
{
    return (r->flags & FOUND_AS_SEED) && r->state != URL_QUEUED && r->state != URL_ELSEWHERE &&
           r->holds < HOLDS_PAGE;
}

/* Keys sort so that each origin's entries lie together, oldest first. */
typedef struct {
    char bytes[16];
} queue_key;

#define QUEUE_ORIGIN_PREFIX 10

typedef struct {
    discovery discovery;
    uint32_t attempts;
    usec not_before; /* On the crawl's clock. */
    span target;     /* The URL less its origin. */
} queue_entry;

queue_key queue_key_make(host_id host, uint32_t origin, uint64_t position);
void queue_key_split(span key, host_id *host, uint32_t *origin, uint64_t *position);
uint64_t queue_key_position(span key);
bool queue_entry_decode(span bytes, queue_entry *out);
bool queue_entry_get(txn *t, queue_key key, queue_entry *out);
void queue_entry_put(txn *t, queue_key key, const queue_entry *e);

static inline span queue_key_span(const queue_key *key)
{
    return (span){key->bytes, sizeof key->bytes};
}

/* Keys sort so that each host's soonest revisit comes first. */
typedef struct {
    char bytes[URL_KEY_SIZE + 5];
} revisit_key;

/* The time of a revisit that the user has asked for. */
#define REVISIT_NOW 1

revisit_key revisit_key_make(const url_key *key, int64_t seconds);
int64_t revisit_key_split(span bytes, url_key *key);

static inline span revisit_key_span(const revisit_key *key)
{
    return (span){key->bytes, sizeof key->bytes};
}

/* Keys sort by domain, so that a wider scope finds its skips without reading all of them. */
typedef struct {
    char bytes[10];
} skip_key;

#define SKIP_DOMAIN_PREFIX 4

typedef struct {
    skip_reason reason;
    span detail; /* The line of robots.txt, the pattern, the media type. */
    discovery discovery;
    span url;
} skip_entry;

static inline uint32_t skip_domain_of(host_id domain)
{
    return (uint32_t)(domain >> 32);
}

skip_key skip_key_make(uint32_t domain, uint64_t position);
void skip_entry_encode(const skip_entry *e, buf *out);
bool skip_entry_decode(span bytes, skip_entry *out);
bool skip_entry_get(txn *t, const url_record *r, skip_entry *out);
void skip_entry_put(txn *t, skip_key key, const skip_entry *e);

static inline span skip_key_span(const skip_key *key)
{
    return (span){key->bytes, sizeof key->bytes};
}
