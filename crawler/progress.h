/* crawler/progress.h: how a run is going: the line on stderr, and the same for `status` in the store. */
#pragma once

#include "frontier/frontier.h"

#define PROGRESS_SAMPLES 20

typedef struct {
    usec time, cpu, committing;
    int64_t requests, bytes;
} progress_sample;

typedef struct {
    bool is_terminal;
    unsigned threads;
    usec started, next_sample, next_line;
    usec committing; /* The time that commits have taken so far. */
    progress_sample samples[PROGRESS_SAMPLES];
    unsigned count;
    json_t *live;
    bool was_reminded;
} progress;

void progress_start(progress *p, const frontier *f, unsigned threads);
void progress_end(progress *p); /* Wipes the line. The caller frees p->live. */
/* Does nothing before p->next_sample, and then gives false. */
bool progress_tick(progress *p, frontier *f, scheduler *s);
/* Just before a commit. */
void progress_store(progress *p, frontier *f, scheduler *s);
