/* render/tab.h: a tab with storage of its own, which renders the pages of one site, one after another.
 *
 * The page's clock is virtual: its timers run at once, and the clock stands still while a request is out. */
#pragma once

#include "render/browser.h"
#include "render/task.h"

typedef struct tab tab;

tab *tab_open(browser *b, const browser_config *config, const render_listener *listener, uint64_t site);
/* Gives the task that it had, unfinished, or NULL. */
render_task *tab_close(tab *t);

uint64_t tab_site(const tab *t);
render_task *tab_task(const tab *t);
bool tab_is_idle(const tab *t);
bool tab_is_spent(const tab *t); /* It takes no more pages, and is to be closed. */
/* From when its page has waited so long for its host that another should have the tab; or NEVER. */
usec tab_yields_at(const tab *t);
/* Appends the ids of the requests that are out. */
void tab_list_requests(const tab *t, buf *ids);

void tab_render(tab *t, render_task *task); /* For a tab that is new or idle. */
/* Each gives whether it was for this tab. `reply` is NULL for a request that is refused, or has failed. */
bool tab_take_message(tab *t, const json_t *message);
bool tab_take_reply(tab *t, uint64_t request, const page_reply *reply, span refusal);
/* Gives when to call it again, on the steady clock. */
usec tab_check_time(tab *t);
