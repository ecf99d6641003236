/* frontier/event.h: what a frontier tells of its work, and what it can be told of another's.
 *
 * A frontier that takes in all the events of a slot can carry on with it. Each may come twice or late:
 * for a URL the highest visit wins, and counts only grow. Spans are good during the call. */
#pragma once

#include "base/pace.h"
#include "storage/counters.h"
#include "storage/fetches.h"

typedef enum {
    EVENT_OFFERED,  /* A URL is for the slot's holder to admit; with a higher visit, to queue again. */
    EVENT_DONE,     /* It has been fetched, or has failed. */
    EVENT_SKIPPED,  /* At its turn, which uses up its visit. */
    EVENT_REVISIT,  /* The user wants it visited again. */
    EVENT_IMPROVED, /* A better way to a page has turned up. Whoever has its body follows it anew. */
    EVENT_PAUSED,   /* A host's pause has grown. */
    EVENT_BYTES,    /* What a host's bodies have come to. */
    EVENT_COUNTED,  /* A host's share of a count of its domain. */
    EVENT_ROOT,     /* The scope has grown. */
    EVENT_ASKED,    /* A robots.txt has redirected to a host of the slot. */
    EVENT_ANSWERED,
    EVENT_RESTATED,   /* All that is known of the slot has just been told again. */
    EVENT_PART_ASKED, /* A page in another frontier's browser wants something of a host of the slot. */
    EVENT_PART_ANSWERED,
    EVENT_KINDS
} event_kind;

/* What a request for robots.txt gave. */
typedef struct {
    int status;
    failure failure;
    span location, file;
} robots_answer;

typedef struct {
    event_kind kind;
    unsigned slot; /* Or COMMON_SLOT. */
    uint32_t visit;
    union {
        struct {
            offer offer;
            bool is_kept;     /* The teller has it in its own store. */
            bool is_restated; /* It keeps its place among the slot's other events. */
        } offered;
        struct {
            fetch_record fetch; /* With the flags and the depth of its URL's record. */
            int64_t steadiness;
            usec checked_at; /* On the wall clock. */
        } done;
        skip_entry skipped;
        struct {
            url_key key;
            unsigned flags;
            uint32_t depth;
        } known;
        struct {
            span name;
            pace pace; /* Its hold is what is left of it. */
            usec at;   /* On the wall clock. */
        } paused;
        struct {
            counter counter; /* For bytes, only its owner. */
            uint64_t value;
        } counted;
        struct {
            span key;
            uint32_t domain;
        } root;
        struct {
            span asker; /* The URL of the robots.txt that is wanted. */
            uint32_t hops;
            span url;
            robots_answer answer;
            bool is_issuer; /* It is a certificate that is wanted. */
        } robots;
        struct {
            uint64_t id;
            usec at;                /* On the wall clock. */
            uint64_t offset, total; /* A long answer comes in pieces. */
            span bytes;
        } part;
        uint64_t mark; /* As given to frontier_restate. */
    };
} frontier_event;

/* It may read the frontier's transaction, but not write to it. */
typedef void event_listener(void *context, const frontier_event *event);
/* Is given the file of a certificate that some server's chain lacked. */
typedef void issuer_listener(void *context, span file);
