/* frontier/active_hosts.h: the hosts that have places at work, and the jobs that they have out.
 *
 * A place is for a host that can use it. One gives it up when it waits for its address, for another host's
 * robots.txt or for a long pause, and when it has had a full turn while others wait. Requests that hang
 * get places beyond the limit, and hosts that are known to hang get only a share. */
#pragma once

#include "frontier/feed.h"
#include "frontier/parts.h"
#include "frontier/waiting_hosts.h"
#include "schedule/scheduler.h"

typedef struct active_host active_host;

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    waiting_hosts *waiting;
    budgets *budgets;
    const feeder *feeder;
    page_parts *parts;
    scheduler *scheduler; /* NULL outside a run. */
    unsigned places;

    map all;
    active_host *to_serve;
    unsigned troubled, hanging, next_source;
    usec next_count_of_hanging;
    uint64_t jobs_out;
    size_t job_bytes;
    unsigned jobs_in_slot[SLOT_COUNT];
    usec held_since[SLOT_COUNT];
    bool is_crowded;  /* Hosts that are due find no place. */
    bool is_draining; /* Nothing more is fed. */
    bool has_returned_pages, was_spent;
} active_hosts;

/* Files the hosts that have been woken. That must come before each commit. */
void active_hosts_file_woken(active_hosts *a);
/* Feeds hosts, and takes and gives places. Gives the time by which to call it again. */
usec active_hosts_step(active_hosts *a);
/* Gives the job's host. */
host *active_hosts_job_returned(active_hosts *a, const job *j);
void active_hosts_page_rendered(active_hosts *a);

/* Takes back the jobs that have not started: of a slot, or with COMMON_SLOT of all. */
void active_hosts_recall(active_hosts *a, unsigned slot);
/* The slot's last holder may have asked its hosts a moment ago. */
void active_hosts_note_held(active_hosts *a, unsigned slot);
void active_hosts_set_draining(active_hosts *a, bool is_draining);
bool active_hosts_have_work(const active_hosts *a); /* They, or those that wait. */
void active_hosts_free(active_hosts *a);
