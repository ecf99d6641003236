/* frontier/renders.h: the pages that are in the browser, or wait for it.
 *
 * Such a page is stored only when it comes back. Until then its URL stays in its queue, so a crash or a
 * failover loses nothing, and it counts against the budgets as a request does. */
#pragma once

#include "frontier/browser_port.h"
#include "frontier/budgets.h"

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    budgets *budgets;
    browser_port port;
    map pages; /* By a hash of the URL's key. */
    size_t bytes;
    unsigned in_slot[SLOT_COUNT];
} renders;

/* The setting for the host's next page, unless rendering has kept adding nothing to its pages. */
render_mode renders_mode(const renders *r, const host *h);
void renders_note_spared(renders *r, const host *h);

bool renders_have(const renders *r, const job *j); /* One for the same URL. */
/* Whether so many pages wait that no more should be fetched. */
bool renders_are_full(const renders *r);

void renders_begin(renders *r, host *h, job *j); /* Takes the job. */
host *renders_end(renders *r, const job *j);
void renders_recall(renders *r, unsigned slot);
void renders_free(renders *r);
