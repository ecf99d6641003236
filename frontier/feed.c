/* Hands the head of a seated host's queue to the scheduler. Here a URL's turn has come, so here it
 * is checked against robots.txt and, once more, against the settings. */
#include "frontier/journal.h"

#include "frontier/pace.h"

#include <utlist.h>

/* A host is fed enough to keep it busy while the writer is away, committing. */
#define FEED_AHEAD (500 * MILLISECOND)
#define LEAST_FED 2
#define MOST_FED 256
#define SKIPS_A_FEED 1000

typedef struct {
    uint32_t origin;
    uint64_t place;
    queue_entry entry;
} head;

int64_t pages_left(const frontier *f)
{
    int64_t nodes = f->cluster.nodes, left = f->settings->max_pages - pages_so_far(f);
    return (left > 0 ? (left + nodes - 1) / nodes : left) - (int64_t)f->jobs_out;
}

static int64_t window_of(const frontier *f, const host *h)
{
    int64_t window = FEED_AHEAD / MAX(pace_pause(&h->record.pace, h->settings.delay), 1);
    return f->job_bytes > (size_t)f->settings->memory / 32 ? LEAST_FED
                                                           : MAX(LEAST_FED, MIN(window, MOST_FED));
}

/* How many new URLs the budgets leave room for. Near their end, each host gets its share of what is left. */
static int64_t budget_for(frontier *f, const host *h)
{
    int64_t left = pages_left(f), share = left > 0 ? left / f->seated + 1 : 0;
    f->is_short_of_budget |= left <= 0;
    return MIN(h->settings.max_pages - (int64_t)h->record.pages - h->pages_out, MIN(share, left));
}

/* The host has one queue, kept by origin so that one can be parked. Its head is the oldest of theirs. */
static bool find_head(frontier *f, const host *h, head *out)
{
    bool found = false;
    for (uint32_t i = 0; i < host_origin_count(&h->record); i++) {
        const origin_record *o = host_origin(&h->record, i);
        if (!o->queued || host_work(h, i)->awaits_robots || origin_ready_at(f, o) > f->now)
            continue;
        scan queue = queue_scan(h->node.key, i, host_work(h, i)->next_place);
        if (!scan_next(f->txn, &queue)) {
            if (!host_work(h, i)->next_place) /* The count says that there is one. */
                txn_mark_damaged(f->txn);
            continue;
        }
        head next = {.origin = i, .place = queue_key_place(scan_key(&queue))};
        if (!queue_entry_decode(queue.value, &next.entry))
            txn_mark_damaged(f->txn);
        else if (!found || next.place < out->place)
            *out = next;
        found = true;
    }
    return found && !txn_failed(f->txn);
}

static void skip_job(frontier *f, const job *j, verdict v)
{
    url_key key = url_key_in(j->host, &j->url);
    url_record r;
    buf text = {0};
    url u;
    skip_entry entry = {.reason = v.reason, .detail = v.detail};
    if (ledger_find(f, &key, &r) && ledger_recall(f, &key, &r, &text, &u, &entry.discovery))
        ledger_skip_at_turn(f, &key, &r, &u, &entry);
    else
        txn_mark_damaged(f->txn);
    buf_free(&text);
}

static job *take_queued(frontier *f, host *h, uint64_t *place)
{
    head next = {0};
    bool found;
    while ((found = find_head(f, h, &next)) && next.entry.not_before > f->now)
        origin_wait_until(f, h, next.origin, next.entry.not_before);
    if (!found)
        return NULL;
    buf origin = {0};
    origin_add_text(&h->record, next.origin, &origin);
    job *j = job_new(JOB_PAGE, buf_span(&origin), next.entry.target);
    buf_free(&origin);
    if (!j) {
        txn_mark_damaged(f->txn);
        return NULL;
    }
    j->origin = next.origin;
    j->attempts = next.entry.attempts;
    j->discovery = next.entry.discovery;
    *place = next.place;
    return j;
}

/* New URLs and revisits take turns, so that neither starves. */
static job *take_next(frontier *f, host *h, bool has_budget, uint64_t *place)
{
    job *j = h->revisit_is_next || !has_budget ? revisits_take(f, h) : NULL;
    if (!j && has_budget && !(j = take_queued(f, h, place)) && !h->revisit_is_next)
        j = revisits_take(f, h);
    if (!j)
        return NULL;
    h->revisit_is_next = !j->is_revisit;
    j->host = h->node.key;
    j->discovery.via_url = SPAN("");
    j->expires = robots_expiry(h, j->origin);
    return j;
}

/* False if the URL has been skipped, or must wait for robots.txt. */
static bool take_turn(frontier *f, host *h, const job *j)
{
    buf detail = {0};
    verdict v = judge_rules(f, &j->url, &j->discovery);
    offer other = {.discovery = j->discovery};
    if (!v.reason && (j->discovery.flags & FOUND_GUESSED) &&
        origin_fallback(f, h, j->origin, j->url.target, &detail) && url_view(buf_span(&detail), &other.url)) {
        v = (verdict){SKIP_FALLBACK, buf_span(&detail)};
        frontier_admit(f, &other);
    }
    if (!v.reason && !j->is_revisit && traps_is_barren(f, &j->url, &j->discovery))
        v.reason = SKIP_TRAP_DUPLICATES;
    bool lacks_rules = !v.reason && j->expires <= f->now;
    if (lacks_rules)
        robots_request(f, h, j->origin);
    else if (!v.reason)
        v = robots_judge(f, h, j->origin, &j->url, &detail);
    if (v.reason)
        skip_job(f, j, v);
    buf_free(&detail);
    return !lacks_rules && !v.reason;
}

static job *take_pages(frontier *f, host *h)
{
    int64_t window = window_of(f, h), room = h->pages_out > window / 2 ? 0 : window - h->pages_out,
            budget = budget_for(f, h);
    job *jobs = NULL, *j;
    uint64_t place = 0;
    for (int skipped = 0; room > 0 && !h->errands && (j = take_next(f, h, budget > 0, &place));) {
        if (take_turn(f, h, j)) {
            if (!j->is_revisit)
                host_work(h, j->origin)->next_place = place + 1;
            budget -= !j->is_revisit;
            room--;
            DL_APPEND(jobs, j);
            continue;
        }
        job_free(j);
        if (++skipped == SKIPS_A_FEED) { /* Other hosts must not wait for a long run of them. */
            host_wake(f, h);
            break;
        }
    }
    return jobs;
}

/* A seed that is written as a private address opens that host and port alone. */
static bool origin_may_be_private(const frontier *f, const host *h, const url *u)
{
    BUF_EACH (h->record.origins, const origin_record, o)
        if ((o->flags & ORIGIN_OPENED) && o->port == u->port)
            return true;
    return f->settings->allow_private;
}

/* Credentials never go to another port than the user named, nor unencrypted unless the user wrote http. */
static bool origin_may_log_in(const host *h, const url *u)
{
    BUF_EACH (h->record.origins, const origin_record, o)
        if ((o->flags & ORIGIN_NAMED) && o->port == u->port && (u->https || !(o->flags & ORIGIN_HTTPS)))
            return true;
    return u->https && u->port == 443;
}

void feed_host(frontier *f, host *h)
{
    job *jobs = take_pages(f, h), *j;
    if (robots_are_heavy(f))
        robots_release(f, h);
    /* Reading the rules may have changed the host's pause. A read that failed looks like no rules. */
    if (h->is_draining || txn_failed(f->txn)) {
        job_free_list(jobs);
        return;
    }
    DL_CONCAT(jobs, h->errands);
    h->errands = NULL;
    DL_FOREACH (jobs, j) {
        j->allow_private = origin_may_be_private(f, h, &j->url);
        j->may_log_in = origin_may_log_in(h, &j->url);
        h->jobs_out++;
        f->jobs_out++;
        f->cluster.jobs_out[host_slot(h->node.key)]++;
        h->pages_out += j->kind == JOB_PAGE;
        f->job_bytes += sizeof *j + j->url.text.len;
    }
    if (jobs)
        scheduler_feed(f->scheduler, h->seat, jobs, f->now);
}
