/* crawler/engine.h: all that fetches: the scheduler, the resolver and the workers, sized and joined. */
#pragma once

#include "crawler/inbox.h"
#include "frontier/scheduler.h"
#include "settings/settings.h"

typedef struct engine engine;

typedef struct {
    unsigned threads, connections;
    unsigned seats; /* Hosts at work at once. */
} engine_size;

/* Keeps a copy of the settings. NULL on failure. */
engine *engine_start(const settings *s, const char *folder, inbox *in, usec crawl_time, usec clock_offset,
                     error *err);
/* Drops what is in flight. Accepts NULL. */
void engine_stop(engine *e);

scheduler *engine_scheduler(const engine *e);
engine_size engine_get_size(const engine *e);
void engine_wake_workers(engine *e);
