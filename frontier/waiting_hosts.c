#include "frontier/waiting_hosts.h"

#include "schedule/politeness.h"

#define PRIORITY_LEAD MINUTE /* For each step of priority. */
#define HOSTS_A_STEP 1000

void waiting_open(waiting_hosts *w)
{
    for (due_lane lane = 0; lane < LANE_COUNT; lane++)
        w->taken[lane] = scan_slot(TABLE_DUE, lane);
}

static usec pause_end(const host *h)
{
    return pace_ready_at(&h->record.pace, h->settings.delay);
}

bool host_asks_too_much(const frontier_env *env, const host *h)
{
    return pause_end(h) - env->now > MAX(env->settings->max_wait, h->settings.delay);
}

bool host_is_troubled(const host *h)
{
    bool has_trouble = false;
    BUF_EACH (h->record.origins, const origin_record, o) {
        bool hangs = o->trouble == FAILURE_TIMEOUT || failure_blame(o->trouble) == BLAME_NETWORK;
        if (o->queued && !hangs)
            return false;
        has_trouble |= o->queued > 0;
    }
    return has_trouble;
}

static bool has_work(const host *h)
{
    return host_queued(&h->record) || h->record.next_revisit;
}

/* When some URL of the host could next be fed, its pause aside. A zero time: it has none. */
static due next_work(const waiting_hosts *w, const host *h)
{
    const frontier_env *env = w->env;
    if (!has_work(h) || h->settings.paused || !env_holds(env, h->node.key))
        return has_work(h) ? (due){LANE_PARKED, NEVER} : (due){0};
    if (host_render_room(h) <= 0)
        return (due){LANE_WAITING, AWAITS_BROWSER};
    bool is_spent = budget_spent_on_host(env->txn, env->settings, &h->record, &h->settings) ||
                    (w->hosts->counts->state.totals.revisits && budgets_spent(w->budgets));
    bool is_parked = true, has_parked = false, awaits_robots = false;
    usec time = NEVER;
    BUF_EACH (h->record.origins, const origin_record, o) {
        has_parked |= origin_is_parked(env, o);
        awaits_robots |= o->awaits_robots;
        if (o->queued && !is_spent) {
            is_parked &= origin_is_parked(env, o);
            time = MIN(time, o->awaits_robots ? AWAITS_ROBOTS : MAX(origin_ready_at(env, o), 1));
        }
    }
    if (h->record.next_revisit) {
        is_parked &= has_parked && h->record.next_revisit > env->now && !env->settings->refresh_least;
        time = MIN(time, awaits_robots ? AWAITS_ROBOTS : h->record.next_revisit);
    }
    return (due){is_parked ? LANE_PARKED : host_is_troubled(h) ? LANE_TROUBLED : LANE_WAITING, time};
}

static bool is_ready(const frontier_env *env, const host *h, due work, usec patience)
{
    return work.time && work.lane != LANE_PARKED && work.time <= env->now && !host_asks_too_much(env, h) &&
           pause_end(h) <= env->now + patience;
}

bool waiting_is_ready(const waiting_hosts *w, const host *h, usec patience)
{
    return is_ready(w->env, h, next_work(w, h), patience);
}

static void set_due(waiting_hosts *w, host *h, due next)
{
    due was = h->record.due;
    due_key old = due_key_make(was, h->node.key), key = due_key_make(next, h->node.key);
    if (was.time != next.time || was.lane != next.lane) {
        if (was.time)
            txn_delete(w->env->txn, TABLE_DUE, due_key_span(&old));
        if (next.time)
            txn_put(w->env->txn, TABLE_DUE, due_key_span(&key), SPAN(""));
        h->record.due = next;
        hosts_touch(w->hosts, h);
    }
    scan *taken = &w->taken[next.lane];
    if (next.time && taken->key_len == sizeof key.bytes &&
        memcmp(key.bytes, taken->key, sizeof key.bytes) <= 0)
        *taken = scan_from(TABLE_DUE, due_key_span(&key), 1);
}

static due due_now(const frontier_env *env, const host *h, due_lane lane)
{
    /* Seeds are a little early, so that their order among themselves can show. */
    usec order = h->order ? MIN(h->order, SECOND) - SECOND : 0;
    return (due){lane, env->now - h->record.priority * PRIORITY_LEAD + order};
}

void waiting_file(waiting_hosts *w, host *h, filing how, usec patience)
{
    due work = next_work(w, h), was = h->record.due;
    bool was_waiting =
        was.time && was.lane != LANE_PARKED && (was.time <= w->env->now || was.time == AWAITS_ADDRESS);
    if (work.time && work.lane != LANE_PARKED && was.lane != LANE_PARKED && host_asks_too_much(w->env, h))
        parking_note_long_pause(w->parking, h, pause_end(h) - w->env->now);
    if (!is_ready(w->env, h, work, patience))
        set_due(w, h,
                work.time ? (due){host_asks_too_much(w->env, h) ? LANE_PARKED : work.lane,
                                  MAX(work.time, pause_end(h))}
                          : work);
    else if (how == FILE_FOR_ADDRESS)
        set_due(w, h, (due){work.lane, AWAITS_ADDRESS});
    else if (how == FILE_ANEW || !was_waiting)
        set_due(w, h, due_now(w->env, h, work.lane));
}

void waiting_keep_row(waiting_hosts *w, host *h)
{
    due was = h->record.due;
    if (has_work(h) && (!was.time || was.lane == LANE_PARKED || was.time > w->env->now))
        set_due(w, h, due_now(w->env, h, LANE_WAITING));
}

static usec time_after(const waiting_hosts *w, scan *rows, host_id *id)
{
    return scan_next(w->env->txn, rows) ? due_key_split(scan_key(rows), id).time : 2 * NEVER;
}

usec waiting_next_time(const waiting_hosts *w, due_lane lane)
{
    scan ahead = w->taken[lane];
    return time_after(w, &ahead, &(host_id){0});
}

static host *take(waiting_hosts *w, scan *taken, usec until)
{
    scan ahead = *taken;
    host_id id = 0;
    if (time_after(w, &ahead, &id) > until)
        return NULL;
    *taken = ahead;
    host *h = hosts_find(w->hosts, id);
    if (!h)
        txn_mark_damaged(w->env->txn);
    return h;
}

host *waiting_take(waiting_hosts *w, due_lane lane)
{
    return take(w, &w->taken[lane], w->env->now);
}

/* The other lanes sort after the first, so the review takes them too. */
void waiting_start_review(waiting_hosts *w)
{
    due_key first = due_key_make((due){LANE_WAITING, w->env->now + 1}, 0);
    w->review = scan_from(TABLE_DUE, due_key_span(&first), 0);
    w->is_reviewing = true;
}

usec waiting_refile_some(waiting_hosts *w, usec patience)
{
    host *h;
    for (int i = 0; i < HOSTS_A_STEP && w->is_reviewing; i++)
        if ((w->is_reviewing = (h = take(w, &w->review, NEVER))) && !h->is_active)
            waiting_file(w, h, h->record.due.time == AWAITS_ADDRESS ? FILE_ANEW : FILE_KEEP, patience);
    for (int i = 0; i < HOSTS_A_STEP && (h = waiting_take(w, LANE_PARKED)); i++)
        if (!h->is_active)
            waiting_file(w, h, FILE_ANEW, patience);
    return w->is_reviewing ? w->env->now : waiting_next_time(w, LANE_PARKED);
}
