/* frontier/job.h: one request on its round: frontier, scheduler, worker, and back to the frontier.
 * Whoever holds a job owns it. Every job comes back, fetched or not, and only the frontier frees it. */
#pragma once

#include "storage/fetches.h"
#include "storage/hosts.h"
#include "url/url.h"

typedef enum { JOB_PAGE, JOB_ROBOTS } job_kind;

typedef struct job {
    struct job *prev, *next;

    /* From the frontier. */
    job_kind kind;
    url url;
    host_id host;
    uint32_t origin;
    uint32_t attempts;   /* So far. */
    discovery discovery; /* Without its via_url. */
    usec expires;        /* With the robots.txt that allowed it. */
    bool allow_private, may_log_in;
    bool is_revisit;
    buf conditions;   /* Header lines, for a revisit. */
    host_id for_host; /* Whose robots.txt this is. Redirects can take it to another host. */
    uint32_t for_origin;
    buf asker; /* Its robots.txt URL, if another node holds it. */

    /* From the scheduler. */
    unsigned seat;
    uint64_t tenant;
    address_list addresses;
    bool keep_connection;
    pace pace;       /* The host's, after the reply. */
    usec come_back;  /* If it was withdrawn because its address has too long a line. */
    bool halts_host; /* The host waits until the frontier has seen this. */
    bool is_urgent;  /* The frontier should see it without delay. */

    /* From the worker. The record's spans borrow from the buffers below. */
    fetch_record record;
    bool sent, unwanted_type, sets_cookie, is_html;
    ip_address address;
    usec latency;
    usec retry_after; /* 0 if there was none. */
    size_t wire_bytes;
    buf texts;
    buf body; /* As it is to be stored; for robots.txt, decoded. */
    char codings[32];
    bool as_served;
    buf links; /* From link_encode. */

    char text[];
} job;

/* The URL is the two parts joined, and must be a finished one. NULL if it is not. */
job *job_new(job_kind kind, span origin, span target);
void job_free(job *j);
void job_free_list(job *jobs);
size_t job_memory(const job *j);
