/* render/task.h: one page on its way through the browser, and what it asks for. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "url/url.h"

typedef struct {
    int status;
    span headers, body; /* The latter is decoded. */
    usec fresh_for;
    span content_type; /* In place of the header's, unless it is empty. */
} page_reply;

typedef struct render_task {
    struct render_task *prev, *next;
    url url;
    uint64_t site; /* Pages of different sites share nothing. */
    unsigned tries, times_set_aside;
    map_node node; /* Among those that are set aside, */
    buf awaited;   /* until the requests with these ids have been answered. */

    /* What came of it. */
    buf document;    /* UTF-8 behind a byte order mark. Empty if the page gave none. */
    buf navigation;  /* The URL that a script has sent the browser to. */
    const char *cut; /* Which of its budgets it has passed, or NULL. */
    unsigned requests, refusals;
    json_t *refused; /* The first of those: a list of {url, why}. */
    bool is_withdrawn;
} render_task;

typedef struct {
    uint64_t id;
    url url;
    span headers, upload;
    bool is_post, is_code; /* The latter: a script or a style. */
} page_request;

typedef struct {
    /* It is good until the next call. */
    page_reply (*load)(void *context, render_task *task);
    void (*ask)(void *context, render_task *task, const page_request *request);
    void (*done)(void *context, render_task *task);
    void *context;
} render_listener;
