/* Which hosts have seats in the scheduler.
 *
 * Every host with a queue has one row in the table of hosts that are due, seated or not, so a crash
 * forgets none. Hosts are seated in that order while there is room. One gives up its seat when it
 * has nothing to do for a while, or when it has had a full turn and others are waiting. */
#include "frontier/journal.h"

#include "frontier/pace.h"

#include <utlist.h>

#define LONGEST_SEATED_WAIT (20 * SECOND)
#define FULL_TURN (2 * MINUTE)
#define SEATING_LEAD MINUTE /* For each step of priority. */
#define HOSTS_A_STEP 1000

static usec pause_end(const host *h)
{
    return pace_ready_at(&h->record.pace, h->settings.delay);
}

static bool asks_too_much(const frontier *f, const host *h)
{
    return pause_end(h) - f->now > MAX(f->settings->max_wait, h->settings.delay);
}

static bool has_work(const host *h)
{
    return host_queued(&h->record) || h->record.next_revisit;
}

/* When some URL of the host could next be fed, its pause aside. A zero time: it has none. */
static due next_work(const frontier *f, const host *h)
{
    if (!has_work(h))
        return (due){0};
    due next = {true, NEVER};
    if (h->settings.paused || !slot_is_ours(f, h->node.key))
        return next;
    /* A budget holds back new URLs, but not visits to those that the crawl already has. */
    bool is_spent = (int64_t)h->record.pages >= h->settings.max_pages ||
                    (f->state.totals.revisits && pages_so_far(f) >= f->settings->max_pages);
    bool has_parked = false;
    BUF_EACH (h->record.origins, const origin_record, o) {
        has_parked |= origin_is_parked(f, o);
        if (o->queued && !is_spent) {
            next.parked &= origin_is_parked(f, o);
            next.time = MIN(next.time, MAX(origin_ready_at(f, o), 1));
        }
    }
    if (h->record.next_revisit) {
        next.parked &= has_parked && h->record.next_revisit > f->now && !f->settings->refresh_least;
        next.time = MIN(next.time, h->record.next_revisit);
    }
    next.time = MAX(next.time, h->not_before);
    return next;
}

static void set_due(frontier *f, host *h, due next)
{
    due was = h->record.due;
    due_key old = due_key_make(was, h->node.key), key = due_key_make(next, h->node.key);
    if (was.time != next.time || was.parked != next.parked) {
        if (was.time)
            txn_delete(f->txn, TABLE_DUE, due_key_span(&old));
        if (next.time)
            txn_put(f->txn, TABLE_DUE, due_key_span(&key), SPAN(""));
        h->record.due = next;
        host_touch(f, h);
    }
    if (!next.time)
        return;
    f->has_waiting |= !next.parked;
    scan *taken = next.parked ? &f->parked : &f->waiting;
    if (taken->key_len == sizeof key.bytes && memcmp(key.bytes, taken->key, sizeof key.bytes) <= 0)
        *taken = scan_from(TABLE_DUE, due_key_span(&key), 1);
}

static due due_now(const frontier *f, const host *h)
{
    /* Seeds are a little early, so that their order among themselves can show. */
    usec order = h->order ? MIN(h->order, SECOND) - SECOND : 0;
    return (due){false, f->now - h->record.priority * SEATING_LEAD + order};
}

static bool waits_too_long_for_a_seat(const frontier *f, const host *h)
{
    return asks_too_much(f, h) || pause_end(h) > f->now + LONGEST_SEATED_WAIT;
}

static bool is_ready(const frontier *f, const host *h, due work)
{
    return work.time && !work.parked && work.time <= f->now && !waits_too_long_for_a_seat(f, h);
}

/* For a host without a seat. One that is already waiting for a seat keeps its place. */
static void file_host(frontier *f, host *h, bool keeps_place)
{
    due work = next_work(f, h), was = h->record.due;
    if (!is_ready(f, h, work))
        set_due(f, h,
                work.time ? (due){work.parked || asks_too_much(f, h), MAX(work.time, pause_end(h))} : work);
    else if (!keeps_place || !was.time || was.parked || was.time > f->now)
        set_due(f, h, due_now(f, h));
}

static void put_to_tend(frontier *f, host *h)
{
    if (!h->needs_tending)
        DL_APPEND(f->to_tend, h);
    h->needs_tending = true;
}

void host_wake(frontier *f, host *h)
{
    if (h->is_seated || h->errands)
        put_to_tend(f, h);
    if (!h->is_seated)
        file_host(f, h, true);
    else if (has_work(h) && (!h->record.due.time || h->record.due.parked))
        set_due(f, h, due_now(f, h));
}

void host_job_returned(frontier *f, host *h, const job *j)
{
    h->jobs_out--;
    f->jobs_out--;
    f->cluster.jobs_out[host_slot(h->node.key)]--;
    h->pages_out -= j->kind == JOB_PAGE;
    f->job_bytes -= sizeof *j + j->url.text.len;
    put_to_tend(f, h);
}

void host_recall(frontier *f, host *h)
{
    h->is_draining = true;
    put_to_tend(f, h);
    for (job *j = scheduler_recall(f->scheduler, h->seat), *next; j; j = next) {
        next = j->next;
        host_job_returned(f, h, j);
        if (j->kind == JOB_ROBOTS)
            DL_APPEND(h->errands, j);
        else
            job_free(j);
    }
}

void turns_recall_all(frontier *f)
{
    for (map_node *node = f->hosts.oldest; node; node = map_next(node)) {
        host *h = OWNER_OF(node, host, node);
        h->settings = settings_for_host(f->settings, span_of(h->record.name));
        robots_release(f, h); /* The token may have changed. */
        if (h->is_seated)
            host_recall(f, h);
    }
}

/* With no job out, feeding can safely start again from the heads of the queues. */
static void start_over(frontier *f, host *h)
{
    h->is_draining = false;
    BUF_EACH (h->work, origin_work, work)
        work->next_place = 0;
    seat_terms terms = {h->settings.delay, h->record.pace.crawl_delay, h->record.priority};
    scheduler_resume(f->scheduler, h->seat, &terms, f->now);
}

static void take_seat(frontier *f, host *h)
{
    /* The node that had it before may have asked it a moment ago. */
    if (f->cluster.held_since[host_slot(h->node.key)] > h->record.pace.last_end) {
        h->record.pace.last_end = f->cluster.held_since[host_slot(h->node.key)];
        host_touch(f, h);
    }
    h->seat = scheduler_enter(f->scheduler, h->node.key, &h->record.pace, h->seat);
    h->is_seated = h->is_draining = true;
    h->seated_at = f->now;
    h->order = 0;
    f->seated++;
}

static void give_up_seat(frontier *f, host *h)
{
    scheduler_leave(f->scheduler, h->seat);
    h->is_seated = false;
    f->seated--;
    robots_release(f, h);
    file_host(f, h, false);
}

static bool awaits_robots(const host *h)
{
    BUF_EACH (h->work, const origin_work, work)
        if (work->awaits_robots)
            return true;
    return false;
}

static void tend(frontier *f, host *h)
{
    if (f->is_winding_down || !slot_is_ours(f, h->node.key) ||
        (h->errands && (asks_too_much(f, h) || h->settings.paused || h->settings.blocked)))
        robots_drop_errands(f, h);
    /* An errand gets a seat beyond the limit, since the hosts that wait for it keep theirs. */
    if (!h->is_seated && h->errands)
        take_seat(f, h);
    if (h->pages_out && !h->is_draining && waits_too_long_for_a_seat(f, h))
        host_recall(f, h);
    if (!h->is_seated || (h->is_draining && h->jobs_out))
        return;
    if (h->is_draining)
        start_over(f, h);
    if (!h->jobs_out)
        h->revisits_fed = revisits_scan(h->node.key);
    bool turn_is_over = f->is_crowded && f->now > h->seated_at + FULL_TURN;
    if (f->settings->paused && !f->is_winding_down)
        return;
    bool may_go_on = !f->is_winding_down && !turn_is_over && is_ready(f, h, next_work(f, h));
    if (h->errands || may_go_on)
        feed_host(f, h);
    if (!h->jobs_out && !h->needs_tending && !awaits_robots(h) &&
        (!may_go_on || !is_ready(f, h, next_work(f, h))))
        give_up_seat(f, h);
}

/* Takes the next host whose time has come, and moves on. Otherwise says when that will be. */
static host *take_due(frontier *f, scan *taken, usec until, usec *next)
{
    scan ahead = *taken;
    host_id id;
    *next = scan_next(f->txn, &ahead) ? due_key_split(scan_key(&ahead), &id).time : 2 * NEVER;
    if (*next > until)
        return NULL;
    *taken = ahead;
    host *h = host_find(f, id);
    if (!h)
        txn_mark_damaged(f->txn);
    return h;
}

static usec refile_later_hosts(frontier *f)
{
    usec next = f->now;
    host *h;
    for (int i = 0; i < HOSTS_A_STEP && f->is_reviewing; i++)
        if ((f->is_reviewing = (h = take_due(f, &f->review, NEVER, &next))) && !h->is_seated)
            file_host(f, h, false);
    for (int i = 0; i < HOSTS_A_STEP && (h = take_due(f, &f->parked, f->now, &next)); i++)
        if (!h->is_seated)
            file_host(f, h, false);
    return f->is_reviewing ? f->now : next;
}

static usec seat_waiting(frontier *f)
{
    usec next = f->now;
    host *h;
    for (int i = 0; i < HOSTS_A_STEP && f->seated < f->seats && (h = take_due(f, &f->waiting, f->now, &next));
         i++) {
        if (h->is_seated)
            continue;
        if (is_ready(f, h, next_work(f, h))) {
            take_seat(f, h);
            put_to_tend(f, h);
        } else {
            file_host(f, h, false);
        }
    }
    scan ahead = f->waiting;
    take_due(f, &ahead, 0, &next);
    f->has_waiting = next <= NEVER;
    f->is_crowded = next <= f->now && f->seated >= f->seats;
    return f->seated >= f->seats ? NEVER : next;
}

static void tend_all(frontier *f)
{
    while (f->to_tend && !is_heavy(f)) {
        host *h = f->to_tend;
        DL_DELETE(f->to_tend, h);
        h->needs_tending = false;
        tend(f, h);
    }
}

usec turns_step(frontier *f)
{
    /* A job that gave no page has left room in the budget, for a host that was refused it. */
    if (f->is_short_of_budget && pages_left(f) > 0) {
        f->is_short_of_budget = false;
        for (map_node *node = f->hosts.oldest; node; node = map_next(node))
            if (OWNER_OF(node, host, node)->is_seated)
                put_to_tend(f, OWNER_OF(node, host, node));
    }
    for (map_node *node = f->hosts.oldest; f->cluster.has_let_go && node; node = map_next(node))
        if (OWNER_OF(node, host, node)->is_seated && !slot_is_ours(f, node->key))
            host_recall(f, OWNER_OF(node, host, node));
    f->cluster.has_let_go = false;
    tend_all(f);
    if (f->is_winding_down)
        return NEVER;
    usec parked = refile_later_hosts(f), waiting = seat_waiting(f);
    return f->to_tend ? f->now : MIN(parked, waiting);
}
