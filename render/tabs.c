#include "render/tabs.h"

#include "base/thread.h"
#include "render/tab.h"

#include <poll.h>
#include <utlist.h>

#define MOST_TRIES 3
#define MOST_TIMES_SET_ASIDE 3
#define PAGES_IN_A_RUN 20 /* That a site's tab takes while other sites wait. */
#define BACKLOG_FOR_ANOTHER_TAB 4
#define LONGEST_IDLENESS MINUTE

typedef struct {
    tab *tab; /* Or NULL. */
    unsigned run;
} holder;

struct tabs {
    const browser_config *config;
    const render_listener *listener;
    browser *browser;
    render_task *waiting;
    map set_aside; /* By site. Such a page waits for a slow host without a tab, and then starts over. */
    usec busy_at;
    unsigned cores, count;
    holder holders[];
};

#define EACH_HOLDER(all, s) for (holder *s = (all)->holders; (s) < (all)->holders + (all)->count; (s)++)

tabs *tabs_new(const browser_config *config, unsigned most_tabs, const render_listener *listener)
{
    tabs *all = mem_zeroed(sizeof *all + most_tabs * sizeof(holder));
    *all = (tabs){config, listener, .cores = core_count(), .count = most_tabs};
    return all;
}

static void hand_back(tabs *all, render_task *task)
{
    buf_free(&task->awaited);
    all->listener->done(all->listener->context, task);
}

static void start_afresh(render_task *task)
{
    json_decref(task->refused);
    task->refused = NULL;
    task->navigation.len = task->requests = task->refusals = 0;
    task->cut = NULL;
}

/* A page that was in it may be what has killed the browser, or may just have been there. */
static void close_tab(tabs *all, holder *s)
{
    render_task *task = s->tab ? tab_close(s->tab) : NULL;
    *s = (holder){0};
    if (task && !task->is_withdrawn && ++task->tries < MOST_TRIES) {
        start_afresh(task);
        DL_PREPEND(all->waiting, task);
    } else if (task) {
        task->cut = "the browser keeps dying";
        hand_back(all, task);
    }
}

static void stop_browser(tabs *all)
{
    EACH_HOLDER (all, s)
        close_tab(all, s);
    browser_stop(all->browser);
    all->browser = NULL;
}

static void set_aside(tabs *all, holder *s)
{
    render_task *task = tab_task(s->tab);
    tab_list_requests(s->tab, &task->awaited);
    tab_close(s->tab);
    *s = (holder){0};
    start_afresh(task);
    task->times_set_aside++;
    map_add(&all->set_aside, &task->node, task->site);
}

static void bring_back(tabs *all, render_task *task)
{
    map_remove(&all->set_aside, &task->node);
    buf_free(&task->awaited);
    DL_PREPEND(all->waiting, task);
}

void tabs_withdraw(tabs *all, bool (*is_meant)(const render_task *task, const void *context),
                   const void *context)
{
    render_task *task, *next;
    EACH_HOLDER (all, s)
        if (s->tab && (task = tab_task(s->tab)) &&
            (task->is_withdrawn = !is_meant || is_meant(task, context)))
            close_tab(all, s);
    for (map_node *node = all->set_aside.oldest, *later; node; node = later) {
        later = map_next(node);
        if (!is_meant || is_meant(OWNER_OF(node, render_task, node), context))
            bring_back(all, OWNER_OF(node, render_task, node));
    }
    DL_FOREACH_SAFE(all->waiting, task, next)
    {
        if ((task->is_withdrawn = !is_meant || is_meant(task, context))) {
            DL_DELETE(all->waiting, task);
            hand_back(all, task);
        }
    }
}

void tabs_free(tabs *all)
{
    tabs_withdraw(all, NULL, NULL);
    stop_browser(all);
    free(all);
}

void tabs_add(tabs *all, render_task *task)
{
    DL_APPEND(all->waiting, task);
}

render_task *tabs_answer(tabs *all, uint64_t request, const page_reply *reply, span refusal)
{
    EACH_HOLDER (all, s)
        if (s->tab && tab_take_reply(s->tab, request, reply, refusal))
            return tab_task(s->tab);
    for (map_node *node = all->set_aside.oldest; node; node = map_next(node)) {
        render_task *task = OWNER_OF(node, render_task, node);
        BUF_EACH (task->awaited, uint64_t, id) {
            if (*id != request)
                continue;
            *id = BUF_ITEMS(task->awaited, uint64_t)[(task->awaited.len -= sizeof *id) / sizeof *id];
            if (!task->awaited.len)
                bring_back(all, task);
            return NULL;
        }
    }
    return NULL;
}

static unsigned tabs_of(tabs *all, uint64_t site)
{
    unsigned count = map_find(&all->set_aside, site) ? all->count : 0;
    EACH_HOLDER (all, s)
        count += s->tab && tab_site(s->tab) == site;
    return count;
}

static render_task *first_of(const tabs *all, uint64_t site)
{
    render_task *task;
    DL_SEARCH_SCALAR(all->waiting, task, site, site);
    return task;
}

static render_task *first_without_tab(tabs *all)
{
    render_task *task = all->waiting;
    while (task && tabs_of(all, task->site))
        task = task->next;
    return task;
}

/* A host answers one request at a time, so a second tab helps only a site that the browser cannot keep up
 * with. */
static render_task *first_that_can_use_another(tabs *all)
{
    const render_task *first = all->waiting, *task;
    unsigned backlog = 0;
    DL_FOREACH (first, task)
        backlog += task->site == first->site;
    return backlog >= BACKLOG_FOR_ANOTHER_TAB && tabs_of(all, first->site) < all->cores ? all->waiting : NULL;
}

static void give(tabs *all, holder *s, render_task *task)
{
    if (!task)
        return;
    DL_DELETE(all->waiting, task);
    if (!s->tab || tab_site(s->tab) != task->site) {
        close_tab(all, s);
        s->tab = tab_open(all->browser, all->config, all->listener, task->site);
    }
    s->run++;
    tab_render(s->tab, task);
}

/* A new tab costs as much as several pages, so a site keeps its own for a while. */
static void give_out_tabs(tabs *all)
{
    EACH_HOLDER (all, s) {
        if (s->tab && tab_is_spent(s->tab))
            close_tab(all, s);
        if (s->tab && tab_is_idle(s->tab) && s->run < PAGES_IN_A_RUN)
            give(all, s, first_of(all, tab_site(s->tab)));
    }
    EACH_HOLDER (all, s)
        if (!s->tab)
            give(all, s, first_without_tab(all));
    EACH_HOLDER (all, s) {
        render_task *other = s->tab && !tab_is_idle(s->tab) ? NULL : first_without_tab(all);
        if (!s->tab || tab_is_idle(s->tab))
            give(all, s,
                 other    ? other
                 : s->tab ? first_of(all, tab_site(s->tab))
                          : first_that_can_use_another(all));
    }
}

/* Gives when to look again. */
static usec make_room(tabs *all)
{
    usec next = NEVER;
    EACH_HOLDER (all, s) {
        const render_task *task = s->tab ? tab_task(s->tab) : NULL;
        if (!task || task->times_set_aside == MOST_TIMES_SET_ASIDE || tab_yields_at(s->tab) == NEVER ||
            map_find(&all->set_aside, task->site) || !first_without_tab(all))
            continue;
        next = MIN(next, tab_yields_at(s->tab));
        if (next <= clock_steady()) {
            set_aside(all, s);
            break;
        }
    }
    return next;
}

static void take_messages(tabs *all)
{
    for (json_t *message; (message = browser_next_message(all->browser)); json_decref(message))
        EACH_HOLDER (all, s)
            if (s->tab && tab_take_message(s->tab, message))
                break;
}

/* Gives when to look again. */
static usec check_times(tabs *all)
{
    usec next = NEVER;
    EACH_HOLDER (all, s) {
        all->busy_at = s->tab && tab_task(s->tab) ? clock_steady() : all->busy_at;
        next = s->tab ? MIN(next, tab_check_time(s->tab)) : next;
    }
    return MIN(next, all->busy_at + LONGEST_IDLENESS);
}

bool tabs_work(tabs *all, int wake_fd, error *err)
{
    if (!all->browser && !all->waiting) {
        poll(&(struct pollfd){wake_fd, POLLIN}, 1, -1);
        return true;
    }
    all->busy_at = all->browser ? all->busy_at : clock_steady();
    if (!all->browser && !(all->browser = browser_start(all->config, err)))
        return false;
    give_out_tabs(all);
    usec yields_at = make_room(all), patience = check_times(all);
    patience = MIN(patience, yields_at) - clock_steady();
    bool is_alive = browser_wait(all->browser, wake_fd, patience);
    take_messages(all);
    if (!is_alive && !browser_has_answered(all->browser))
        return FAIL(err, "the browser does not start: %.*s", SPAN_ARG(browser_last_words(all->browser)));
    check_times(all);
    if (!is_alive || clock_steady() > all->busy_at + LONGEST_IDLENESS)
        stop_browser(all);
    return true;
}
