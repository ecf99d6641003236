/* crawler/engine.h: all that fetches: the scheduler, the resolver, the workers and the browser, sized and
 * joined. */
#pragma once

#include "crawler/inbox.h"
#include "frontier/browser_port.h"
#include "schedule/scheduler.h"
#include "settings/settings.h"

typedef struct engine engine;

typedef struct {
    unsigned threads, connections;
    unsigned places; /* Hosts at work at once. */
} engine_size;

/* Keeps a copy of the settings. NULL on failure. */
engine *engine_start(const settings *s, const char *folder, inbox *in, usec crawl_time, usec clock_offset,
                     error *err);
/* Both accept NULL. The first stops its threads, and the second drops what was in flight. */
void engine_halt(engine *e);
void engine_free(engine *e);

/* Whether its workers would do the same under these settings. */
bool engine_suits(const engine *e, const settings *s);
/* Replaces the workers. No job may be out. */
bool engine_renew(engine *e, const settings *s, error *err);

scheduler *engine_scheduler(const engine *e);
engine_size engine_get_size(const engine *e);
browser_port engine_browser_port(engine *e);
bool engine_is_sound(const engine *e, error *err); /* False if its browser cannot be started. */
void engine_wake_workers(engine *e);
/* No more requests start, and endless ones are taken back. */
void engine_wind_down(engine *e);
/* An issuer_listener, whose context is the engine. */
void engine_take_issuer(void *context, span file);
