/* Applies the records of a cluster's journal. Each may come twice, late, or from this very node. */
#include "frontier/journal.h"

#include "parser/seed.h"

/* Two machines' wall clocks may be this far apart, and no hold is cut short by it. */
#define CLOCK_SKEW (5 * SECOND)

typedef struct {
    url url;
    url_key key;
    url_record record;
} subject;

static bool find_subject(frontier *f, span url_text, subject *s)
{
    if (!url_view(url_text, &s->url))
        return false;
    s->key = url_key_in(named_host(f, s->url.host), &s->url);
    ledger_find(f, &s->key, &s->record);
    return true;
}

static void apply_offer(frontier *f, wire *in)
{
    uint32_t visit = (uint32_t)wire_get(in);
    offer o = {.priority = (int)(wire_get(in) % (MOST_PRIORITY + 1))};
    o.discovery = discovery_decode(in);
    subject s;
    if (!find_subject(f, wire_get_span(in), &s) || visit < s.record.visit)
        return;
    if (visit == s.record.visit && is_no_sitemap(f, &s.record, &o.discovery))
        return;
    o.url = s.url;
    if (o.discovery.flags & FOUND_AS_SEED)
        admit_note_seed(f, &o);
    bool improves = s.record.state && merge_discoveries(f, &s.record, &o.discovery);
    fetch_record last;
    if (s.record.state != URL_QUEUED && (!url_is_concluded(&s.record) || visit > s.record.visit)) {
        s.record.visit = visit;
        ledger_queue(f, &s.key, &s.record, &s.url,
                     &(queue_entry){.discovery = o.discovery, .target = s.url.target});
    } else if (visit > s.record.visit) {
        url_record next = s.record;
        next.visit = visit;
        ledger_update(f, &s.key, &s.record, &next);
    } else if (o.discovery.hops && (o.discovery.flags & FOUND_COOKIE_SET) &&
               slot_is_ours(f, url_key_host(&s.key)) && fetch_record_get(f->txn, s.record.current, &last) &&
               last.location.len) {
        f->cluster.is_replaying = false; /* A check for cookies has come back by way of another node. */
        follow_retry(f, &s.key, &s.url);
    } else if (improves) {
        admit_improve(f, &s.key, &s.record, &o);
    }
}

static bool is_forgotten(const frontier *f, const fetch_record *r)
{
    const json_t *when = json_object_getn(f->cluster.forgotten, r->address.ptr, r->address.len);
    return (r->marks & MARK_ELSEWHERE) && when && r->fetched_at <= json_integer_value(when);
}

bool frontier_requeue_if_forgotten(frontier *f, const url_key *key, const fetch_record *r)
{
    url_record now;
    if (!is_forgotten(f, r) || !ledger_find(f, key, &now))
        return false;
    /* Or else a visit that found the page unchanged would store nothing. */
    url_record next = now;
    next.current = 0;
    next.holds = HOLDS_NOTHING;
    next.state = now.state == URL_FETCHED ? URL_FAILED : now.state;
    ledger_update(f, key, &now, &next);
    return frontier_requeue(f, key);
}

static bool is_same_fetch(frontier *f, uint64_t number, const fetch_record *other)
{
    fetch_record own;
    return fetch_record_get(f->txn, number, &own) && own.fetched_at == other->fetched_at;
}

static void apply_done(frontier *f, wire *in)
{
    int64_t steadiness = wire_get_int(in), checked_at = wire_get_int(in);
    fetch_record fetch;
    subject s;
    if (!fetch_record_decode(in->rest, &fetch) || !find_subject(f, fetch.url, &s) ||
        fetch.visit < s.record.visit)
        return;
    /* A snapshot gives a page's good version and then its later failure, both with the present visit. */
    bool is_news = !url_is_concluded(&s.record) || fetch.visit > s.record.visit ||
                   (fetch.failure && s.record.state == URL_FETCHED && fetch.visit);
    if (!is_news)
        return;
    url_record next = s.record;
    bool is_known = is_same_fetch(f, fetch.failure ? next.latest : next.current, &fetch);
    if (!is_known) {
        fetch.previous = next.latest;
        next.latest = log_append(f, &fetch);
    }
    if (!is_known && !fetch.failure) {
        next.current = next.latest;
        next.holds = fetch_is_page(&fetch) ? HOLDS_PAGE : HOLDS_OTHER;
    }
    next.state = fetch.failure ? URL_FAILED : URL_FETCHED;
    next.visit = fetch.visit;
    next.flags = fetch.discovery.flags;
    next.depth = fetch.discovery.depth;
    next.steadiness = steadiness;
    next.checked_at = MAX(checked_at + (f->now - f->state.wall_time) / SECOND, 1);
    next.revisit_at = revisit_time(f, &next);
    host *h = host_for(f, &s.url);
    host_origin_for(f, h, &s.url);
    host_count(f, h);
    ledger_update(f, &s.key, &s.record, &next);
    f->cluster.is_replaying = false;
    frontier_requeue_if_forgotten(f, &s.key, &fetch);
}

static void apply_skip(frontier *f, wire *in)
{
    uint32_t visit = (uint32_t)wire_get(in);
    skip_entry entry = {.reason = skip_by_name(wire_get_span(in))};
    entry.detail = wire_get_span(in);
    entry.discovery = discovery_decode(in);
    subject s;
    if (!entry.reason || !find_subject(f, wire_get_span(in), &s) || visit < s.record.visit)
        return;
    s.record.visit = visit;
    ledger_skip_at_turn(f, &s.key, &s.record, &s.url, &entry);
    /* The settings may have changed since, when this node had no such skip to judge again. */
    if (!slot_is_ours(f, url_key_host(&s.key)))
        chore_judge_domain(f, skip_domain_of(named_domain(f, s.url.host)));
}

static void apply_revisit(frontier *f, wire *in)
{
    uint32_t visit = (uint32_t)wire_get(in);
    url_key key = url_key_from(in->rest);
    url_record r;
    if (ledger_find(f, &key, &r) && r.visit == visit && r.revisit_at != REVISIT_NOW && !r.revisit_attempts)
        frontier_revisit(f, &key);
}

static void apply_host(frontier *f, wire *in)
{
    usec age = MAX(f->state.wall_time - wire_get_int(in) - CLOCK_SKEW, 0);
    pace theirs = pace_decode(in);
    url u = {.host = wire_get_span(in)};
    /* A holder knows better than its own echo. */
    if (in->bad || slot_is_ours(f, named_host(f, u.host)))
        return;
    host *h = host_for(f, &u);
    pace *own = &h->record.pace;
    own->crawl_delay = theirs.crawl_delay;
    own->backoff = age < 10 * MINUTE ? theirs.backoff : 0;
    own->hold_until = MAX(own->hold_until, theirs.hold_until > age ? f->now + theirs.hold_until - age : 0);
    host_touch(f, h);
}

/* These two are dropped in a replay. The origin that asked has then given up, and asks again. */
static void apply_ask(frontier *f, wire *in)
{
    uint32_t hops = (uint32_t)wire_get(in);
    span asker = wire_get_span(in);
    job *errand = job_new(JOB_ROBOTS, wire_get_span(in), SPAN(""));
    url asking;
    if (errand && url_view(asker, &asking) && slot_is_ours(f, named_host(f, errand->url.host))) {
        errand->discovery.hops = hops;
        errand->for_host = named_host(f, asking.host);
        buf_add(&errand->asker, asker);
        robots_run_errand(f, errand);
    } else if (errand) {
        job_free(errand);
    }
}

static void apply_answer(frontier *f, wire *in)
{
    uint32_t hops = (uint32_t)wire_get(in);
    job *j = job_new(JOB_ROBOTS, wire_get_span(in), SPAN(""));
    if (!j)
        return;
    j->discovery.hops = hops;
    j->record.status = (int)(wire_get(in) % 1000);
    j->record.failure = failure_by_name(wire_get_span(in));
    j->record.location = wire_get_span(in);
    buf_add(&j->body, wire_get_span(in));
    j->for_host = named_host(f, j->url.host);
    host *h = slot_is_ours(f, j->for_host) ? host_find(f, j->for_host) : NULL;
    if (h && (j->for_origin = host_find_origin(h, &j->url)) != NO_ORIGIN &&
        robots_expiry(h, j->for_origin) <= f->now) {
        f->cluster.is_replaying = false;
        origin_wait_until(f, h, j->for_origin, 0);
        robots_settle(f, j);
    }
    job_free(j);
}

static void apply_seed(frontier *f, wire *in)
{
    offer o = {.priority = (int)(wire_get(in) % (MOST_PRIORITY + 1))};
    o.discovery.flags = FOUND_AS_SEED | (wire_get(in) & FOUND_GUESSED);
    f->cluster.is_replaying = false;
    if (url_view(wire_get_span(in), &o.url))
        frontier_admit(f, &o);
}

static void apply_root(frontier *f, wire *in)
{
    span key = span_first(wire_get_span(in), KEY_MOST_BYTES);
    if (key.len && !txn_get(f->txn, TABLE_SCOPE, key, NULL)) {
        txn_put(f->txn, TABLE_SCOPE, key, SPAN(""));
        chore_judge_domain(f, (uint32_t)wire_get(in));
    }
}

void frontier_replay(frontier *f, unsigned slot, uint64_t sequence, span records, order_listener *listener,
                     void *context)
{
    static void (*const appliers[])(frontier *, wire *) = {
        [RECORD_OFFER] = apply_offer,     [RECORD_DONE] = apply_done, [RECORD_SKIP] = apply_skip,
        [RECORD_REVISIT] = apply_revisit, [RECORD_HOST] = apply_host, [RECORD_ASK] = apply_ask,
        [RECORD_ANSWER] = apply_answer,   [RECORD_SEED] = apply_seed, [RECORD_ROOT] = apply_root};
    membership *member = &f->cluster.member;
    for (wire all = {records, false}; wire_more(&all); frontier_checkpoint(f)) {
        wire in = {wire_get_span(&all), false};
        uint64_t kind = wire_get(&in);
        f->cluster.is_replaying = true;
        if (kind < COUNT_OF(appliers) && appliers[kind])
            appliers[kind](f, &in);
        f->cluster.is_replaying = false;
        json_t *order = kind == RECORD_ORDER ? json_read(in.rest) : NULL;
        if (order)
            listener(context, order);
        json_decref(order);
        member->unsnapped[slot] = kind == RECORD_SNAPSHOT ? 0 : member->unsnapped[slot] + 1;
    }
    member->cursors[slot] = sequence;
    f->cluster.is_dirty = true;
    snapshot_if_due(f, slot);
}
