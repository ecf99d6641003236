/* storage/fetches.h: the log of fetches. Its numbers begin at 1, and only crawl --keep leaves gaps. */
#pragma once

#include "storage/bodies.h"
#include "storage/urls.h"

/* What a fetch did to its page. The fetches that did something are the feed of changes, and their
 * numbers its cursors. These numbers are stored. */
typedef enum { CHANGE_NONE, CHANGE_NEW, CHANGE_TEXT, CHANGE_MARKUP, CHANGE_GONE } change;

const char *change_name(change c);

enum {
    MARK_UNVERIFIED = 1 << 0, /* The server's certificate was not trusted. */
    MARK_DROPPED = 1 << 1,    /* Its body was dropped to give space back. The checksum stays. */
    MARK_ELSEWHERE = 1 << 2,  /* Another node, which `address` names, did the fetch and has the body. */
    MARK_SHELL = 1 << 3,      /* It seems to need its scripts. */
    MARK_SIGNED_IN = 1 << 4,  /* It was asked for with the user's credentials. */
};

typedef struct {
    span url;
    uint32_t visit;
    uint64_t previous; /* The same URL's fetch before this one, or 0. */
    discovery discovery;

    usec fetched_at, took; /* By the wall clock. */
    failure failure;
    span detail; /* Of the failure; or, with none, a remark such as that the links were cut. */
    int status;  /* 0 if no reply came. */
    span address, protocol;
    span request, response; /* Header lines, less credentials. The response has its status line. */
    span media_type;
    span location; /* A redirect's target, as a finished URL. */

    bool has_body;
    sha256 sha256; /* Of the decoded body. */
    uint64_t size; /* Decoded. */
    uint64_t duplicate_of;
    change change;
    unsigned marks;
    uint64_t text_hash; /* Of its text without the markup, or 0 until that is needed. See also retention.h. */

    body_ref
        rendered; /* What a browser made of the body, in UTF-8 behind a byte order mark. Its size may be 0. */
    span render_notes; /* JSON: why it went to the browser, and what was refused or cut. */
    span upload;       /* The body of a POST, whose URL has a fragment that stands for it. */
} fetch_record;

/* A record carries a checksum of its own, so damage makes decoding fail. */
void fetch_record_encode(const fetch_record *r, buf *out);
bool fetch_record_decode(span bytes, fetch_record *out);

/* False if it is missing or damaged, which does not fail the transaction. */
bool fetch_record_get(txn *t, uint64_t number, fetch_record *out);
/* That fetch, or else the same URL's last before it that did not fail. Gives its number, or 0. */
uint64_t fetch_last_success(txn *t, uint64_t number, fetch_record *out);
/* The URL of the page that a discovery came from, or an empty span. */
span discovery_source(txn *t, const discovery *l);
/* The seed that its redirects led from. */
span discovery_seed(txn *t, const discovery *l);

static inline bool fetch_keeps_body(const fetch_record *r)
{
    return r->has_body && !(r->marks & (MARK_DROPPED | MARK_ELSEWHERE));
}

static inline body_ref fetch_served(const fetch_record *r)
{
    return (body_ref){r->sha256, r->size};
}

/* What text, links, duplicates and changes go by. */
static inline body_ref fetch_content(const fetch_record *r)
{
    return r->rendered.size ? r->rendered : fetch_served(r);
}

bool fetch_has_same_content(const fetch_record *a, const fetch_record *b);
/* The bodies that it keeps in this store. Gives how many. */
size_t fetch_kept_bodies(const fetch_record *r, body_ref out[2]);

#define POST_ROUTE "#post-"

static inline scripting fetch_scripting(const fetch_record *r)
{
    return r->rendered.size ? SCRIPTS_RUN : r->marks & MARK_SHELL ? SCRIPTS_WANTED : SCRIPTS_NEEDLESS;
}

static inline bool fetch_is_page(const fetch_record *r)
{
    return status_is_success(r->status) && r->has_body && !r->location.len &&
           !(r->discovery.flags & (FOUND_AS_SITEMAP | FOUND_AS_ASSET));
}
