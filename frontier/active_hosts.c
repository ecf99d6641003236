#include "frontier/active_hosts.h"

#include "storage/lookup.h"

#include <utlist.h>

#define LONGEST_PAUSE_AT_WORK (20 * SECOND)
#define LEAST_LONG_PAUSE (2 * SECOND)
#define FULL_TURN (2 * MINUTE)
#define HANGING_AFTER (2 * SECOND)
#define COUNT_HANGING_EVERY (250 * MILLISECOND)
#define HOSTS_A_STEP 1000
#define LEAST_WINDOW 2

struct active_host {
    map_node node;
    active_host *prev, *next; /* Among those to serve. */
    host *host;
    feed_cursor cursor;
    usec since;
    unsigned jobs_out, pages_out;
    bool needs_serving;
    bool is_recalled; /* Feeding starts over once its last job is back. */
    bool came_troubled, was_called, awaits_address, address_is_crowded;
};

static active_host *find(const active_hosts *a, host_id id)
{
    return OWNER_OF(map_find(&a->all, id), active_host, node);
}

/* How long a pause a host may sit out in its place. Keeping one spares it a new connection. */
static usec patience_of(const active_hosts *a)
{
    usec usual = MAX(2 * a->env->settings->delay, LEAST_LONG_PAUSE);
    return map_count(&a->all) > a->places / 2 ? MIN(usual, LONGEST_PAUSE_AT_WORK) : LONGEST_PAUSE_AT_WORK;
}

static void put_to_serve(active_hosts *a, active_host *ah)
{
    if (!ah->needs_serving)
        DL_APPEND(a->to_serve, ah);
    ah->needs_serving = true;
}

static void count_job(active_hosts *a, active_host *ah, const job *j, int sign)
{
    ah->jobs_out += (unsigned)sign;
    a->jobs_out += (uint64_t)sign;
    a->jobs_in_slot[host_slot(j->host)] += (unsigned)sign;
    a->job_bytes += (size_t)sign * (sizeof *j + j->url.text.len);
    if (j->kind == JOB_PAGE) {
        ah->pages_out += (unsigned)sign;
        budgets_note_out(a->budgets, ah->host, sign);
        a->has_returned_pages |= sign < 0;
    }
}

static void recall(active_hosts *a, active_host *ah)
{
    ah->is_recalled = true;
    ah->host->needs_recall = false;
    put_to_serve(a, ah);
    for (turn *t = scheduler_recall(a->scheduler, ah->host->last_place), *next; t; t = next) {
        next = t->next;
        job *j = job_of(t);
        count_job(a, ah, j, -1);
        if (j->kind == JOB_ROBOTS)
            urgent_add(a->feeder->robots->urgent, ah->host, j, true);
        else if (j->kind == JOB_PART)
            parts_put_back(a->parts, ah->host, j);
        else
            job_free(j);
    }
}

host *active_hosts_job_returned(active_hosts *a, const job *j)
{
    active_host *ah = find(a, j->host);
    count_job(a, ah, j, -1);
    ah->awaits_address |= j->turn.awaits_address;
    ah->address_is_crowded = j->turn.address_is_crowded;
    put_to_serve(a, ah);
    if (j->turn.halts_host)
        recall(a, ah);
    return ah->host;
}

void active_hosts_page_rendered(active_hosts *a)
{
    a->has_returned_pages = true;
}

void active_hosts_recall(active_hosts *a, unsigned slot)
{
    for (map_node *node = a->all.oldest; node; node = map_next(node))
        if (slot == COMMON_SLOT || slot == host_slot(node->key))
            recall(a, OWNER_OF(node, active_host, node));
}

void active_hosts_note_held(active_hosts *a, unsigned slot)
{
    a->held_since[slot] = a->env->now;
}

void active_hosts_set_draining(active_hosts *a, bool is_draining)
{
    if (is_draining && !a->is_draining)
        active_hosts_recall(a, COMMON_SLOT);
    a->is_draining = is_draining;
}

static void take_place(active_hosts *a, host *h, bool was_called)
{
    if (a->held_since[host_slot(h->node.key)] > h->record.pace.last_end) {
        h->record.pace.last_end = a->held_since[host_slot(h->node.key)];
        hosts_touch(a->hosts, h);
    }
    active_host *ah = mem_zeroed(sizeof *ah);
    *ah = (active_host){.host = h,
                        .since = a->env->now,
                        .is_recalled = true,
                        .came_troubled = host_is_troubled(h),
                        .was_called = was_called};
    map_add(&a->all, &ah->node, h->node.key);
    a->troubled += ah->came_troubled;
    h->last_place = scheduler_enter(a->scheduler, h->node.key, &h->record.pace, h->last_place);
    h->is_active = true;
    h->order = 0;
    waiting_keep_row(a->waiting, h);
    put_to_serve(a, ah);
}

static void forget(active_hosts *a, active_host *ah)
{
    map_remove(&a->all, &ah->node);
    buf_free(&ah->cursor.positions);
    free(ah);
}

static void give_up_place(active_hosts *a, active_host *ah, usec patience)
{
    host *h = ah->host;
    scheduler_leave(a->scheduler, h->last_place);
    h->is_active = h->needs_recall = false;
    a->troubled -= ah->came_troubled;
    permissions_release(a->feeder->robots->permissions, h);
    waiting_file(a->waiting, h, ah->awaits_address ? FILE_FOR_ADDRESS : FILE_ANEW, patience);
    forget(a, ah);
}

static bool has_urgent_job(const active_hosts *a, const host *h)
{
    return urgent_count(a->feeder->robots->urgent, h);
}

static void drop_urgent_jobs_if_barred(active_hosts *a, host *h)
{
    bool blameless = a->is_draining || !env_holds(a->env, h->node.key);
    if (!has_urgent_job(a, h) ||
        !(blameless || host_asks_too_much(a->env, h) || h->settings.paused || h->settings.blocked))
        return;
    for (job *j; (j = urgent_take(a->feeder->robots->urgent, h));)
        if (j->kind == JOB_PART)
            parts_put_back(a->parts, h, j);
        else
            robots_drop(a->feeder->robots, j, blameless);
}

void active_hosts_file_woken(active_hosts *a)
{
    for (host *h; (h = hosts_next_woken(a->hosts));) {
        drop_urgent_jobs_if_barred(a, h);
        /* Those who wait for its answer have given up their places, so it may go beyond the limit. */
        if (!h->is_active && has_urgent_job(a, h))
            take_place(a, h, true);
        if (!h->is_active) {
            waiting_file(a->waiting, h, FILE_KEEP, patience_of(a));
            continue;
        }
        waiting_keep_row(a->waiting, h);
        (h->needs_recall ? recall : put_to_serve)(a, find(a, h->node.key));
    }
}

/* With no job out, feeding can safely start again from the heads of the queues. */
static void start_over(active_hosts *a, active_host *ah)
{
    const host *h = ah->host;
    ah->is_recalled = false;
    ah->cursor.positions.len = 0;
    place_terms terms = {h->settings.delay, h->record.pace.crawl_delay, h->record.priority,
                         h->settings.folder, ah->was_called};
    scheduler_resume(a->scheduler, h->last_place, &terms, a->env->now);
}

/* How many jobs a host may have out, so that all of them fit their part of the memory. */
static int64_t share_of_jobs(const active_hosts *a)
{
    size_t usual = a->jobs_out ? a->job_bytes / a->jobs_out : sizeof(job);
    size_t all = (size_t)a->env->settings->memory / 16;
    return a->job_bytes > all ? LEAST_WINDOW : (int64_t)MAX(all / usual / map_count(&a->all), LEAST_WINDOW);
}

static void feed(active_hosts *a, active_host *ah, bool takes_pages)
{
    host *h = ah->host;
    int64_t window = MIN(MIN(host_window(h), host_render_room(h)), share_of_jobs(a));
    int64_t room = !takes_pages || ah->pages_out > window / 2 ? 0 : window - ah->pages_out;
    int64_t budget =
        room ? budgets_room(a->budgets, h, ah->pages_out + h->rendering, (unsigned)map_count(&a->all)) : 0;
    turn *turns = NULL;
    for (job *j = feed_host(a->feeder, h, &ah->cursor, room, budget); j; j = j->next) {
        count_job(a, ah, j, 1);
        DL_APPEND(turns, &j->turn);
    }
    if (turns)
        scheduler_feed(a->scheduler, h->last_place, turns, a->env->now);
    if (host_is_short_of_work(h))
        piles_note_short_host(a->feeder->robots->routes->piles, h->node.key);
}

static bool turn_is_over(const active_hosts *a, const active_host *ah)
{
    if (a->is_crowded && host_is_troubled(ah->host) && !ah->came_troubled)
        return true;
    return (a->is_crowded || ah->address_is_crowded) && a->env->now > ah->since + FULL_TURN;
}

static void serve(active_hosts *a, active_host *ah)
{
    host *h = ah->host;
    usec patience = patience_of(a);
    drop_urgent_jobs_if_barred(a, h);
    bool is_ready = waiting_is_ready(a->waiting, h, patience);
    if (h->needs_recall || (ah->pages_out && !ah->is_recalled && !is_ready && ah->pages_out == ah->jobs_out))
        recall(a, ah);
    if (ah->is_recalled && ah->jobs_out)
        return;
    bool is_waited_for = has_urgent_job(a, h);
    ah->was_called |= is_waited_for && ah->awaits_address;
    ah->awaits_address &= !is_waited_for;
    if (ah->is_recalled)
        start_over(a, ah);
    if (!ah->jobs_out)
        ah->cursor.revisits = revisits_scan(h->node.key);
    if (a->env->settings->paused && !a->is_draining)
        return;

    bool goes_on = is_ready && !a->is_draining && !ah->awaits_address && !turn_is_over(a, ah) &&
                   !(h->settings.render && renders_are_full(a->feeder->renders));
    if (goes_on || (is_waited_for && ah->jobs_out == ah->pages_out))
        feed(a, ah, goes_on);
    if (!ah->jobs_out && !ah->needs_serving && !h->is_woken &&
        !(goes_on && waiting_is_ready(a->waiting, h, patience)))
        give_up_place(a, ah, patience);
}

/* A job that gave no page has left room in a budget, for a host that was refused it. One that was larger
 * than guessed may have left none for the jobs that are out. */
static void follow_budgets(active_hosts *a)
{
    bool is_spent = budgets_spent(a->budgets);
    if (is_spent && !a->was_spent)
        active_hosts_recall(a, COMMON_SLOT);
    if (a->budgets->is_short && (a->has_returned_pages || !a->jobs_out) && (!is_spent || !a->was_spent)) {
        a->budgets->is_short = false;
        for (map_node *node = a->all.oldest; node; node = map_next(node))
            if (!OWNER_OF(node, active_host, node)->jobs_out)
                put_to_serve(a, OWNER_OF(node, active_host, node));
    }
    a->has_returned_pages = false;
    a->was_spent = is_spent;
}

static bool has_room(active_hosts *a)
{
    if (renders_are_full(a->feeder->renders))
        return false;
    if (map_count(&a->all) >= a->places && a->env->now >= a->next_count_of_hanging) {
        a->hanging = scheduler_busy_since(a->scheduler, a->env->now - HANGING_AFTER);
        a->next_count_of_hanging = a->env->now + COUNT_HANGING_EVERY;
    }
    return map_count(&a->all) < a->places + MIN(a->hanging, a->places / 2);
}

static bool has_room_for_troubled(const active_hosts *a)
{
    return a->troubled < MAX(a->places / (a->is_crowded ? 16 : 2), 1);
}

typedef enum { FROM_WAITING, FROM_ADDRESSES, FROM_TROUBLED, SOURCES } host_source;

/* False if the source has no host now. */
static bool place_one(active_hosts *a, host_source from, usec *next_call)
{
    host *h = NULL;
    if (from == FROM_ADDRESSES) {
        host_id id = scheduler_call_host(a->scheduler, a->env->now, next_call);
        h = id ? hosts_find(a->hosts, id) : NULL;
    } else if (from == FROM_WAITING || has_room_for_troubled(a)) {
        h = waiting_take(a->waiting, from == FROM_WAITING ? LANE_WAITING : LANE_TROUBLED);
    }
    if (h && !h->is_active && waiting_is_ready(a->waiting, h, patience_of(a)))
        take_place(a, h, from == FROM_ADDRESSES);
    else if (h && !h->is_active)
        waiting_file(a->waiting, h, FILE_ANEW, patience_of(a));
    return h;
}

/* The sources take turns, so that none starves. */
static usec fill_places(active_hosts *a)
{
    usec now = a->env->now, next_call = now;
    for (int i = 0, misses = 0; i < HOSTS_A_STEP && misses < SOURCES && has_room(a); i++)
        misses = place_one(a, a->next_source++ % SOURCES, &next_call) ? 0 : misses + 1;
    usec next = waiting_next_time(a->waiting, LANE_WAITING);
    bool is_full = !has_room(a);
    a->is_crowded = next <= now && map_count(&a->all) >= a->places;
    if (is_full)
        return a->jobs_out && !renders_are_full(a->feeder->renders) ? a->next_count_of_hanging : NEVER;
    return MIN(MIN(next, next_call),
               has_room_for_troubled(a) ? waiting_next_time(a->waiting, LANE_TROUBLED) : NEVER);
}

usec active_hosts_step(active_hosts *a)
{
    follow_budgets(a);
    active_hosts_file_woken(a);
    for (int i = 0; a->to_serve && i < 2 * HOSTS_A_STEP; i++) {
        active_host *ah = a->to_serve;
        DL_DELETE(a->to_serve, ah);
        ah->needs_serving = false;
        serve(a, ah);
    }
    usec next = a->is_draining ? NEVER : waiting_refile_some(a->waiting, patience_of(a));
    usec placing = a->is_draining ? NEVER : fill_places(a);
    return a->to_serve || a->hosts->woken ? a->env->now : MIN(next, placing);
}

bool active_hosts_have_work(const active_hosts *a)
{
    return a->all.oldest || waiting_next_time(a->waiting, LANE_WAITING) <= NEVER ||
           waiting_next_time(a->waiting, LANE_TROUBLED) <= NEVER;
}

void active_hosts_free(active_hosts *a)
{
    if (a->scheduler)
        active_hosts_recall(a, COMMON_SLOT);
    while (a->all.oldest)
        forget(a, OWNER_OF(a->all.oldest, active_host, node));
}
