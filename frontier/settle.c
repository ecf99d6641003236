/* A job has come back. One transaction takes its page, its links, its leaving the queue and the counters. */
#include "frontier/journal.h"

#include "base/log.h"
#include "frontier/pace.h"

static void try_again(frontier *f, const job *j, const url_key *key, url_record *r, const url *u,
                      const discovery *l)
{
    uint32_t attempts = j->attempts + 1;
    if (j->is_revisit) {
        r->revisit_attempts = attempts;
        revisit_at(f, key, r, f->now + retry_wait(attempts));
    } else {
        ledger_queue(f, key, r, u, &(queue_entry){*l, attempts, f->now + retry_wait(attempts), u->target});
    }
}

static void store_and_follow(frontier *f, const job *j, const url_key *key, url_record *r, const discovery *l)
{
    fetch_record record;
    uint64_t number = store_fetch(f, j, key, r, l, &record);
    if (number && !record.failure) {
        if (fetch_is_page(&record) && !j->is_revisit)
            traps_note_page(f, &j->url, record.duplicate_of);
        follow_fetch(f, number, &record, &j->url, buf_span(&j->links));
        /* The worker read it as what it was when the job set out. */
        if (l->depth < j->discovery.depth || (l->flags & FOUND_AS_SITEMAP & ~j->discovery.flags))
            chore_follow(f, number, true);
    }
    journal_done(f, key, r, number ? number : r->current);
}

static void conclude_known(frontier *f, const job *j, const url_key *key, url_record *r, const url *u,
                           const discovery *l)
{
    if (failure_blame(j->record.failure) == BLAME_ATTEMPT && j->attempts < f->settings->retries) {
        try_again(f, j, key, r, u, l);
    } else if (j->unwanted_type && (l->flags & (FOUND_AS_ASSET | FOUND_AS_SITEMAP))) {
        ledger_queue(f, key, r, u, &(queue_entry){.discovery = *l, .target = u->target});
    } else if (j->unwanted_type) {
        ledger_skip_at_turn(
            f, key, r, u,
            &(skip_entry){.reason = SKIP_TYPE, .detail = j->record.media_type, .discovery = *l});
    } else {
        store_and_follow(f, j, key, r, l);
    }
}

/* The record is read anew, since a better lead may have turned up while the job was out. */
static void conclude(frontier *f, const job *j)
{
    url_key key = url_key_in(j->host, &j->url);
    url_record r;
    buf text = {0};
    url u;
    discovery l;
    bool is_known = ledger_find(f, &key, &r);
    bool is_awaited = j->is_revisit ? r.revisit_at : r.state == URL_QUEUED;
    if (!is_known || (is_awaited && !ledger_recall(f, &key, &r, &text, &u, &l)))
        txn_mark_damaged(f->txn);
    else if (is_awaited)
        conclude_known(f, j, &key, &r, &u, &l);
    else /* The worker has noted these links as passed on, and would hold them back the next time. */
        follow_links_of(f, j);
    buf_free(&text);
}

static void settle_page(frontier *f, host *h, const job *j)
{
    const fetch_record *r = &j->record;
    blame whose = failure_blame(r->failure);
    bool stays_queued = r->failure && whose != BLAME_ATTEMPT && whose != BLAME_URL;
    /* A page that is broken for good says nothing new about its origin when it is tried again. */
    bool is_trouble = stays_queued || r->status == 403 ||
                      (whose == BLAME_ATTEMPT && (!j->attempts || status_is_overload(r->status)));
    if (r->status)
        origin_note_reply(f, h, j->origin, !is_trouble && whose != BLAME_ATTEMPT);
    if (is_trouble)
        origin_note_trouble(f, h, j->origin, j);
    if (!stays_queued)
        conclude(f, j);
}

static void note_request(frontier *f, host *h, const job *j)
{
    pace *p = &h->record.pace;
    bool is_longer = j->pace.hold_until > p->hold_until || j->pace.backoff > p->backoff;
    usec crawl_delay = p->crawl_delay; /* That one is ours to set, not the scheduler's. */
    *p = j->pace;
    p->crawl_delay = crawl_delay;
    if (is_longer) {
        f->commit_due = f->now;
        journal_host(f, h);
    }
    h->not_before = j->come_back;
    if (j->sent)
        h->record.address = j->address;
    host_touch(f, h);

    f->state.requests += j->sent;
    f->state.bytes += (int64_t)j->wire_bytes;
    f->state.troubles[j->record.failure] += j->record.failure > FAILURE_CLOSED;
    if (j->record.status) {
        if (f->is_offline)
            say("the network is back");
        f->is_offline = false;
        f->last_reply_at = f->now;
    }
}

void frontier_settle(frontier *f, job *j)
{
    host *h = host_find(f, j->host);
    host_job_returned(f, h, j);
    note_request(f, h, j);
    if (j->halts_host)
        host_recall(f, h);
    f->cluster.page_slot = host_slot(j->host);
    if (j->kind == JOB_ROBOTS)
        robots_settle(f, j);
    else
        settle_page(f, h, j);
    f->cluster.page_slot = JOURNAL_PARTS;
    job_free(j);
    frontier_checkpoint(f);
}
