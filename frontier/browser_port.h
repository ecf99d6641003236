/* frontier/browser_port.h: the frontier's way to whatever runs the scripts of pages. */
#pragma once

#include "frontier/job.h"

/* What comes the other way goes to frontier_settle, with `is_from_browser` set: each page once, and before it
 * the parts that it asks for. */
typedef struct {
    void (*take)(void *context, job *j);          /* A page to render, or a part with its answer. */
    void (*recall)(void *context, unsigned slot); /* Has its pages withdrawn; with COMMON_SLOT, all. */
    void *context;
} browser_port;
