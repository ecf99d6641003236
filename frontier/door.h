/* frontier/door.h: the one door. A URL is queued or skipped here, whether a seed, a link, a redirect, a
 * sitemap or another frontier brought it. */
#pragma once

#include "frontier/permissions.h"
#include "frontier/url_state.h"

typedef struct {
    const frontier_env *env;
    url_states *urls;
    permissions *permissions;
} door;

typedef struct {
    bool is_new;
    bool has_changed; /* Something about it has. */
    skip_reason skipped;
    bool is_let_in; /* It was skipped, and now is queued. */
} admission;

admission door_admit(const door *d, url_key key, const offer *o);
/* For a URL that is skipped. */
admission door_judge_again(const door *d, known_url *k, const offer *o);
/* Makes *found the better of two ways to one URL. False if it adds nothing to the record's. */
bool door_merge_discoveries(const door *d, const url_record *r, discovery *found);
/* Queues a URL that has been fetched or has failed, for one more visit. */
void door_requeue(const door *d, known_url *k, const offer *o);
