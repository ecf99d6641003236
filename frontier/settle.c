#include "frontier/settle.h"

#include "frontier/budgets.h"
#include "frontier/revisits.h"
#include "frontier/tasks.h"
#include "frontier/traps.h"

#define STAND_INS_BEFORE_CHECK 3

static void try_again(const settler *s, const job *j, known_url *k, const offer *o)
{
    uint32_t attempts = j->attempts + 1;
    usec time = s->env->now + retry_wait(attempts);
    if (j->is_revisit) {
        k->record.revisit_attempts = attempts;
        revisit_at(s->urls, k, time);
    } else {
        url_queue(s->urls, STEP_TURN, k, k->record.visit, &o->url,
                  &(queue_entry){o->discovery, attempts, time});
    }
}

static void store_and_follow(const settler *s, const job *j, known_url *k, const discovery *found)
{
    fetch_record record;
    uint64_t number = versions_store(s->versions, j, k, found, &record);
    if (number && !record.failure) {
        if (fetch_is_page(&record) && (!j->is_revisit || (record.rendered.size && !j->page.was_rendered)))
            traps_note_page(s->urls, &j->url, &record);
        outlinks_offer(s->routes, s->versions, number, &record, &j->url, buf_span(&j->links));
        /* The worker read it as what it was when the job set out. */
        if (found->depth < j->discovery.depth || (j->is_probe && !rules_only_probe(s->env, &j->url, found)) ||
            (found->flags & FOUND_AS_SITEMAP & ~j->discovery.flags))
            tasks_add_follow(s->env->txn, number);
    }
    versions_tell_done(s->env, k, number ? number : k->record.current);
}

static void skip_for_type(const settler *s, const job *j, known_url *k, const offer *o)
{
    /* The page that it was is gone, which takes a fetch in the log. Its turn is not over with that. */
    if (k->record.holds >= HOLDS_PAGE) {
        store_and_follow(s, j, k, &o->discovery);
        url_set_revisit(s->urls, k, REVISIT_NOW);
    }
    url_skip_at_turn(s->urls, k, &o->url, (skip_entry){SKIP_TYPE, j->record.media_type, o->discovery});
}

static void conclude_known(const settler *s, const job *j, known_url *k, const offer *o)
{
    /* The worker may have gone by an older discovery, or older settings. */
    bool is_wanted_now = j->unwanted_type && (takes_any_type(s->env->settings, o->discovery.flags) ||
                                              settings_keep_type(s->env->settings, j->record.media_type));
    if ((failure_blame(j->record.failure) == BLAME_ATTEMPT && j->attempts < s->env->settings->retries) ||
        versions_must_see_whole(s->versions, j, &k->record))
        try_again(s, j, k, o);
    else if (is_wanted_now && !j->is_revisit)
        url_queue(s->urls, STEP_TURN, k, k->record.visit, &o->url, &(queue_entry){o->discovery});
    else if (j->unwanted_type && !is_wanted_now)
        skip_for_type(s, j, k, o);
    else if (!j->unwanted_type)
        store_and_follow(s, j, k, &o->discovery);
}

/* The record is read anew, since a better discovery may have turned up while the job was out. */
static void conclude(const settler *s, const job *j)
{
    known_url k;
    buf text = {0};
    offer o;
    bool is_known = url_find(s->urls, url_key_in(j->host, &j->url), &k);
    bool is_awaited = j->is_revisit ? k.record.revisit_at : k.record.state == URL_QUEUED;
    if (!is_known || (is_awaited && !url_recall(s->urls, &k, &text, &o)))
        txn_mark_damaged(s->env->txn);
    else if (is_awaited)
        conclude_known(s, j, &k, &o);
    else /* The worker has noted these links as passed on, and would hold them back the next time. */
        outlinks_offer(s->routes, s->versions, 0, &(fetch_record){.discovery = j->discovery}, &j->url,
                       buf_span(&j->links));
    buf_free(&text);
}

/* A run of challenges or denials may be one guarded folder. A page that the host has given before tells. */
static void ask_for_known_page(const settler *s, host *h, const job *j)
{
    url source;
    known_url k;
    if (!url_view(discovery_source(s->env->txn, &j->discovery), &source) ||
        !span_equal(source.origin, j->url.origin) || !url_find(s->urls, url_key_in(j->host, &source), &k) ||
        k.record.state != URL_FETCHED || k.record.holds < HOLDS_PAGE)
        return;
    origin_wait_until(s->urls->hosts, h, j->origin, 0);
    k.record.revisit_attempts = 1; /* So that it goes without conditions. */
    revisit_at(s->urls, &k, s->env->now - SECOND);
}

/* Gives whether the URL has had its turn. */
static bool settle_origin(const settler *s, host *h, const job *j)
{
    const fetch_record *r = &j->record;
    blame whose = failure_blame(r->failure);
    bool stays_queued = r->failure && whose != BLAME_ATTEMPT && whose != BLAME_URL;
    /* A page that is broken for good says nothing new about its origin when it is tried again, unless
     * each try takes the whole timeout. */
    bool is_trouble =
        stays_queued || r->status == 403 ||
        (whose == BLAME_ATTEMPT && (!j->attempts || status_is_overload(r->status) ||
                                    r->failure == FAILURE_TIMEOUT || failure_is_stand_in(r->failure)));
    /* A public page does not show that the session goes on. */
    bool is_in_doubt = host_origin(&h->record, j->origin)->trouble == FAILURE_SIGNED_OUT &&
                       j->was_signed_in && !j->shows_signed_in;
    if (r->status)
        parking_note_reply(s->parking, h, j->origin, !is_trouble && whose != BLAME_ATTEMPT && !is_in_doubt);
    h->record.flags |= j->shows_signed_in ? HOST_SIGNED_IN : 0;
    if (r->failure == FAILURE_CERTIFICATE && r->location.len)
        robots_request_issuer(s->robots, h, j->origin, r->location);
    else if (is_trouble)
        parking_note_trouble(s->parking, h, j->origin, r, false);
    if (failure_is_stand_in(r->failure) && !j->is_revisit &&
        host_origin(&h->record, j->origin)->failures == STAND_INS_BEFORE_CHECK)
        ask_for_known_page(s, h, j);
    return !stays_queued;
}

static void settle_page(const settler *s, host *h, job *j)
{
    bool has_had_turn = settle_origin(s, h, j);
    if (j->page.reason && !s->parts->is_draining) {
        renders_begin(s->renders, h, j);
        return;
    }
    if (has_had_turn && !j->page.reason)
        conclude(s, j);
    if (j->record.marks & MARK_SHELL)
        renders_note_spared(s->renders, h);
    budgets_count_pages(s->env, h->node.key, &h->record);
    job_free(j);
}

static void note_request(const settler *s, host *h, const job *j)
{
    const turn *t = &j->turn;
    pace *p = &h->record.pace;
    bool is_longer = t->pace.hold_until > p->hold_until || t->pace.backoff > p->backoff;
    usec crawl_delay = p->crawl_delay; /* That one is ours to set, not the scheduler's. */
    *p = t->pace;
    p->crawl_delay = crawl_delay;
    if (is_longer)
        hosts_note_longer_pause(s->urls->hosts, h);
    if (t->sent || t->awaits_address)
        h->record.address = t->sent ? t->address : t->addresses.items[0];
    hosts_touch(s->urls->hosts, h);

    if (j->body_bytes) {
        hosts_raise_bytes(s->urls->hosts, h, h->record.bytes + j->body_bytes);
        hosts_tell_bytes(s->env, h->node.key, &h->record);
    }

    crawl_state *state = &s->urls->counts->state;
    state->requests += t->sent;
    state->bytes += (int64_t)t->wire_bytes;
    state->troubles[j->record.failure] += j->record.failure > FAILURE_COOKIES;
    if (j->record.status)
        parking_note_contact(s->parking);
}

void settle_job(const settler *s, host *h, job *j)
{
    note_request(s, h, j);
    if (j->kind == JOB_PAGE) {
        settle_page(s, h, j);
    } else if (j->kind == JOB_PART) {
        parts_settle(s->parts, h, j);
    } else {
        robots_settle(s->robots, j);
        job_free(j);
    }
}

void settle_rendered(const settler *s, job *j)
{
    host *h = renders_end(s->renders, j);
    parts_forget_page(s->parts, j->page.id);
    if (j->record.failure != FAILURE_WITHDRAWN)
        conclude(s, j);
    budgets_count_pages(s->env, h->node.key, &h->record);
    job_free(j);
}
