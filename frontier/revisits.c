/* Visits to URLs that the crawl already has. They wait in a second queue of their host, ordered by
 * time, and are fed beside its new URLs under the same pause. A URL stays fetched meanwhile. */
#include "frontier/journal.h"

#include "base/headers.h"

#include <math.h>

#define POSTPONED_A_FEED 1000

/* Steadiness tracks the time between a page's changes. The wait grows with its square root, because
 * a wait in proportion to it spends most requests on pages that are stale again at once. */
static int64_t wait_of(const frontier *f, int64_t steadiness)
{
    int64_t least = f->settings->refresh_least / SECOND, most = f->settings->refresh_most / SECOND;
    return MAX(least, MIN((int64_t)sqrt((double)least * (double)steadiness), most));
}

void revisit_schedule(const frontier *f, url_record *r, bool has_changed)
{
    int64_t now = f->now / SECOND, elapsed = r->checked_at ? MAX(now - r->checked_at, 1) : 0;
    int64_t least = f->settings->refresh_least / SECOND, most = f->settings->refresh_most / SECOND;
    r->steadiness = has_changed ? r->steadiness / 2 : r->steadiness + 3 * elapsed;
    if (least)
        r->steadiness = MIN(r->steadiness, (int64_t)MIN((double)most * (double)most / (double)least, 1e11));
    r->checked_at = now;
    r->revisit_attempts = 0;
    r->revisit_at = least ? now + wait_of(f, r->steadiness) + (f->now % SECOND > SECOND / 2) : 0;
}

static void set_time(frontier *f, const url_key *key, url_record *r, int64_t seconds)
{
    url_record next = *r;
    next.revisit_at = seconds;
    ledger_update(f, key, r, &next);
}

void revisit_at(frontier *f, const url_key *key, url_record *r, usec time)
{
    set_time(f, key, r, (time + SECOND - 1) / SECOND);
}

static bool can_be_revisited(frontier *f, const url_key *key, url_record *r)
{
    return ledger_find(f, key, r) && url_is_concluded(r);
}

int64_t revisit_time(const frontier *f, const url_record *r)
{
    return f->settings->refresh_least ? r->checked_at + wait_of(f, r->steadiness) : 0;
}

void revisit_reschedule(frontier *f, const url_key *key)
{
    url_record r;
    if (can_be_revisited(f, key, &r) && r.revisit_at != REVISIT_NOW &&
        (r.revisit_at || f->settings->refresh_least))
        set_time(f, key, &r, revisit_time(f, &r));
}

bool frontier_revisit(frontier *f, const url_key *key)
{
    url_record r;
    if (!can_be_revisited(f, key, &r))
        return false;
    journal_revisit(f, key, r.visit);
    if (slot_is_ours(f, url_key_host(key)) || f->cluster.is_replaying)
        set_time(f, key, &r, REVISIT_NOW);
    f->state.finished = false;
    return true;
}

void revisit_note_modified(frontier *f, const url_key *key, url_record *r, usec modified)
{
    if (!modified || !r->revisit_at)
        return;
    /* The visit's time is known to the second, rounded down. */
    usec checked = r->checked_at * SECOND + (f->state.wall_time - f->now);
    int64_t soonest = r->checked_at + f->settings->refresh_least / SECOND;
    if (modified >= checked && soonest < r->revisit_at)
        set_time(f, key, r, soonest);
}

void revisits_note_first(frontier *f, host *h)
{
    scan rows = revisits_scan(h->node.key);
    url_key key;
    usec first = scan_next(f->txn, &rows) ? revisit_key_split(scan_key(&rows), &key) * SECOND : 0;
    if (first == h->record.next_revisit)
        return;
    h->record.next_revisit = first;
    host_touch(f, h);
    host_wake(f, h);
}

static void add_condition(job *j, span headers, const char *validator, const char *condition)
{
    span value = span_first(headers_get(headers, validator), KIB);
    if (value.len && !span_has(value, '\r') && !span_has(value, '\0'))
        buf_printf(&j->conditions, "%s: %.*s\r\n", condition, SPAN_ARG(value));
}

static job *job_for(frontier *f, host *h, const url_record *r)
{
    fetch_record last;
    job *j =
        fetch_record_get(f->txn, url_record_shown(r), &last) ? job_new(JOB_PAGE, last.url, SPAN("")) : NULL;
    if (!j || (j->origin = host_find_origin(h, &j->url)) == NO_ORIGIN) {
        free(j);
        txn_mark_damaged(f->txn);
        return NULL;
    }
    j->is_revisit = true;
    j->attempts = r->revisit_attempts;
    j->discovery =
        (discovery){r->flags & ~(unsigned)FOUND_GUESSED, r->depth, last.discovery.hops, last.discovery.via};
    if (r->current && status_is_success(last.status)) {
        add_condition(j, last.response, "etag", "If-None-Match");
        add_condition(j, last.response, "last-modified", "If-Modified-Since");
    }
    return j;
}

job *revisits_take(frontier *f, host *h)
{
    for (int i = 0; i < POSTPONED_A_FEED && h->record.next_revisit && h->record.next_revisit <= f->now; i++) {
        scan ahead = h->revisits_fed;
        url_key key;
        url_record r;
        if (!scan_next(f->txn, &ahead) || revisit_key_split(scan_key(&ahead), &key) * SECOND > f->now)
            return NULL;
        job *j = ledger_find(f, &key, &r) ? job_for(f, h, &r) : NULL;
        if (!j) {
            txn_mark_damaged(f->txn);
            return NULL;
        }
        usec ready_at = origin_ready_at(f, host_origin(&h->record, j->origin));
        bool must_wait = host_work(h, j->origin)->awaits_robots;
        if (ready_at <= f->now && !must_wait) {
            h->revisits_fed = ahead;
            return j;
        }
        job_free(j);
        if (must_wait)
            return NULL;
        revisit_at(f, &key, &r, ready_at);
        host_wake(f, h);
    }
    return NULL;
}
