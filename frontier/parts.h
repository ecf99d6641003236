/* frontier/parts.h: what a page in the browser asks for: scripts, styles and data.
 *
 * Each is an ordinary request of its host, ahead of the queue. A host gets one at a time, which is judged as
 * its turn comes: by the user's rules and robots.txt, but not by the scope. */
#pragma once

#include "frontier/browser_port.h"
#include "frontier/budgets.h"
#include "frontier/part_cache.h"
#include "frontier/robots_requests.h"

typedef struct {
    const frontier_env *env;
    robots_requests *robots;
    const budgets *budgets;
    const part_cache *cache;
    const browser_port *port;
    job *waiting;
    bool is_draining;
} page_parts;

/* Each takes the job: one that is new; one that has come back from its host; one that its host cannot run. */
void parts_ask(page_parts *p, job *j);
void parts_settle(page_parts *p, host *h, job *j);
void parts_put_back(page_parts *p, host *h, job *j);

/* Sends and answers what it can. Gives the time by which to call it again. */
usec parts_step(page_parts *p);
void parts_forget_page(page_parts *p, uint64_t page_id);
void parts_take_event(page_parts *p, const frontier_event *e);
