/* frontier/job.h: one request on its round: frontier, scheduler, worker, and back to the frontier.
 * Whoever holds a job owns it. Every job comes back, fetched or not, and only the frontier frees it. */
#pragma once

#include "schedule/turn.h"
#include "settings/table.h"
#include "storage/fetches.h"

typedef enum { JOB_PAGE, JOB_ROBOTS, JOB_PART } job_kind;

/* Of a page that may go to the browser. */
typedef struct {
    render_mode mode;
    bool was_rendered;  /* Its present version is. */
    buf last_notes;     /* The render_notes of that version. */
    const char *reason; /* Why it goes, or NULL. */
    uint64_t id;
    buf rendered; /* As zstd. */
    buf texts;    /* What the record borrows from the browser. */
    bool has_gained;
} page_rendering;

/* Of something that a page in the browser has asked for. */
typedef struct {
    uint64_t id, page_id;
    host_id page_host;
    buf page_url, upload;
    bool is_post, is_code; /* The latter: a script or a style. */
    bool is_cross_site, is_for_revisit;
    bool is_relayed; /* The page is another frontier's. */
    usec not_before;

    buf refusal; /* Why no request was made. */
    usec fresh_for;
} page_part;

typedef struct job {
    struct job *prev, *next;
    turn turn;

    /* From the frontier. */
    job_kind kind;
    url url;
    host_id host;
    uint32_t origin;
    uint32_t attempts;   /* So far. */
    discovery discovery; /* Without its via_url. */
    bool allow_private, may_log_in;
    bool is_revisit, is_probe;
    bool was_page; /* Its present version is one. */
    bool is_conditional;
    bool host_gave_pages, was_signed_in;
    buf headers; /* Lines: a revisit's conditions, an asset's Referer. */
    buf range;   /* Those that ask for the rest of a download. */

    /* From the worker. The record's spans borrow from the buffers below. */
    fetch_record record;
    bool unwanted_type, sets_cookie, is_html, shows_signed_in;
    size_t body_bytes; /* On the wire. */
    buf texts;
    buf body;        /* As it is to be stored; for robots.txt, decoded. */
    span large_body; /* In its place, a spool. */
    char codings[32];
    bool as_served;
    buf links; /* From link_encode. */

    page_rendering page;
    page_part part;
    bool is_from_browser;

    char text[];
} job;

/* The URL is the two parts joined, and must be a finished one. NULL if it is not. */
job *job_new(job_kind kind, span origin, span target);
void job_free(job *j); /* Accepts NULL. */
/* Drops what came of it, so that it can go again. */
void job_rewind(job *j);
void job_free_list(job *jobs);
size_t job_memory(const job *j);

/* For a turn that the scheduler gives, with the failure that it may come with. */
static inline job *job_of(turn *t)
{
    job *j = OWNER_OF(t, job, turn);
    j->record.failure = t->failure;
    return j;
}
