/* monitor/targets.h: what a link comes to, at the end of its redirects. */
#pragma once

#include "monitor/view.h"

/* A cluster's nodes send each other these numbers. */
typedef enum {
    TARGET_UNKNOWN, /* The crawl has not been there, and was not meant to. */
    TARGET_SOUND,
    TARGET_BROKEN,
    TARGET_UNCHECKED, /* Something keeps us from it that would not keep a visitor. */
} standing;

typedef struct {
    standing standing;
    buf url, why;
    buf fragment; /* The last that a redirect has named, with its "#". */
    int status;
    uint64_t number; /* Of its fetch in the log, or 0. */
} target;

/* `elsewhere` is what targets_unfetched gave on other stores, or NULL. */
void target_find(view *v, const json_t *elsewhere, span url_text, target *out);
void target_free(target *t);

/* The broken and unchecked URLs that have no fetch: an object of [standing, why] by URL. */
json_t *targets_unfetched(view *v);
