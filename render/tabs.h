/* render/tabs.h: the pages that wait for the browser, and which gets a tab. The browser runs only while there
 * is work for it, and is replaced if it dies. All this belongs to one thread. */
#pragma once

#include "render/browser.h"
#include "render/task.h"

typedef struct tabs tabs;

/* Borrows both. */
tabs *tabs_new(const browser_config *config, unsigned most_tabs, const render_listener *listener);
/* Withdraws every task. */
void tabs_free(tabs *all);

void tabs_add(tabs *all, render_task *task);
/* Withdraws those that `is_meant` gives true for. */
void tabs_withdraw(tabs *all, bool (*is_meant)(const render_task *task, const void *context),
                   const void *context);
/* `reply` is NULL for a request that is refused, or has failed. A `refusal` that is not empty is noted.
 * Gives the task that asked, or NULL if that has ended. */
render_task *tabs_answer(tabs *all, uint64_t request, const page_reply *reply, span refusal);

/* Works until `wake_fd` can be read, or something has happened. False if there is no browser to be had. */
bool tabs_work(tabs *all, int wake_fd, error *err);
