/* crawler/loop.h: an event loop on a thread of its own. */
#pragma once

#include "base/thread.h"

#include <uv.h>

typedef struct {
    uv_loop_t uv;
    uv_async_t stop;
    pthread_t thread;
    bool is_open, is_running;
} loop;

/* Handles may be added between these two. */
bool loop_open(loop *l, error *err);
bool loop_start(loop *l, const char *name, error *err);

/* Handles are to be closed between these two. Both accept a loop that got no further than zeros. */
void loop_stop(loop *l);
void loop_close(loop *l);
