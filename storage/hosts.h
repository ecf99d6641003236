/* storage/hosts.h: what is kept about a host and its origins. Times are on the crawl's clock. */
#pragma once

#include "base/address.h"
#include "base/ids.h"
#include "base/pace.h"
#include "base/reasons.h"
#include "storage/txn.h"
#include "url/host.h"
#include "url/url.h"

void pace_encode(const pace *p, buf *out);
pace pace_decode(wire *in);

/* These numbers are stored. */
enum {
    ORIGIN_HTTPS = 1 << 0,
    ORIGIN_WWW = 1 << 1,
    ORIGIN_FINAL_DOT = 1 << 2,
    ORIGIN_NAMING = ORIGIN_HTTPS | ORIGIN_WWW | ORIGIN_FINAL_DOT,
    ORIGIN_NAMED = 1 << 6,    /* A seed named it, scheme and all. */
    ORIGIN_OPENED = 1 << 3,   /* A seed named this private address and port. */
    ORIGIN_ANSWERED = 1 << 4, /* It has given a reply at some time. */
    ORIGIN_PARKED = 1 << 5,
    ORIGIN_STALE = 1 << 7, /* Its robots.txt is to be read again before its next page. */
};

typedef struct {
    unsigned flags;
    uint16_t port;
    uint64_t queued;
    usec robots_at; /* When its robots.txt was fetched, or 0. */
    usec crawl_delay;
    usec wait_until;   /* Of a retry, or of its parking. */
    uint32_t failures; /* In a row. */
    uint32_t parkings; /* In a row. */
    uint64_t parked_in_run;
    failure trouble; /* The last of those failures, */
    int status;      /* and its status if there was one. */
    bool trouble_with_robots;

    /* Not stored. */
    bool awaits_robots;
    unsigned issuers_asked;
    usec failed_at;
} origin_record;

enum {
    HOST_SEEDED = 1 << 0,
    HOST_HAS_BYTES = 1 << 1, /* Its stored record has that count, which format 1 lacks. */
    HOST_HAS_DUPLICATES = 1 << 2,
    HOST_SIGNED_IN = 1 << 3, /* A page of it has offered to sign the crawl out. */
};

/* These numbers are stored. */
typedef enum {
    LANE_WAITING,
    LANE_PARKED,   /* The crawl can finish without it. */
    LANE_TROUBLED, /* It hangs or drips, and gets only a share of the places at work. */
    LANE_COUNT
} due_lane;

/* When a host that has work is due. A zero time means that it has none. */
typedef struct {
    due_lane lane;
    usec time;
} due;

/* In place of a time, for a host that waits until it is called. */
#define AWAITS_ADDRESS (NEVER - 1)
#define AWAITS_ROBOTS (NEVER - 2)
#define AWAITS_BROWSER (NEVER - 3)

typedef struct {
    char *name; /* Less "www.". */
    unsigned flags;
    int priority;
    uint64_t next_position, pages, fetched, failed;
    uint64_t bytes; /* Of bodies, on the wire. */
    due due;
    usec next_revisit; /* Of its first row in TABLE_REVISITS, or 0. */
    pace pace;
    ip_address address; /* The last one used. */
    buf origins;        /* Of origin_record. They are never removed, so an index names one. */
} host_record;

/* On true the caller ends *out with host_record_free. */
bool host_record_decode(span bytes, host_record *out);
bool host_record_get(txn *t, host_id id, host_record *out);
void host_record_put(txn *t, host_id id, const host_record *r);
void host_record_free(host_record *r);

#define NO_ORIGIN UINT32_MAX

uint64_t host_queued(const host_record *r);
uint32_t origin_find(const host_record *r, unsigned naming, uint16_t port);
/* The flags of an origin whose host name is `name`, of which `site` is the part that the record keeps. */
unsigned origin_naming(bool https, span name, span site);

static inline uint32_t origin_of_url(const host_record *r, const url *u)
{
    return origin_find(r, origin_naming(u->https, u->host, host_site(u->host)), u->port);
}

static inline uint32_t host_origin_count(const host_record *r)
{
    return (uint32_t)BUF_COUNT(r->origins, origin_record);
}

static inline origin_record *host_origin(const host_record *r, uint32_t index)
{
    return BUF_ITEMS(r->origins, origin_record) + index;
}

/* Appends https://www.example.com:8443, or the like. */
void origin_add_text(const host_record *r, uint32_t origin, buf *out);
void origin_add_robots_url(const host_record *r, uint32_t origin, buf *out);
/* Appends why an origin is parked or waiting. */
void origin_add_trouble(const origin_record *o, buf *out);

typedef struct {
    char bytes[17];
} due_key;

due_key due_key_make(due d, host_id id);
due due_key_split(span key, host_id *id);

static inline span due_key_span(const due_key *key)
{
    return (span){key->bytes, sizeof key->bytes};
}

/* An origin that has no robots.txt has an empty one here. */
span robots_file_get(txn *t, host_id id, uint32_t origin);
void robots_file_put(txn *t, host_id id, uint32_t origin, span file);
bool robots_row_is_sound(txn *t, span key, span file);
/* When its robots.txt last came with other wishes than before, on the wall clock, or 0. */
usec robots_wishes_changed_at(txn *t, host_id id, uint32_t origin);
void robots_note_new_wishes(txn *t, host_id id, uint32_t origin, usec time);
