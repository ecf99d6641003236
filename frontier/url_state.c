#include "frontier/url_state.h"

#include "storage/lookup.h"

#include <assert.h>

#define KEPT_OF_LONG_URL 512

#define IN(state) (1U << URL_##state)
#define UNDECIDED (IN(UNKNOWN) | IN(ELSEWHERE))
#define CONCLUDED (IN(FETCHED) | IN(FAILED))
#define DECIDED (IN(QUEUED) | IN(SKIPPED) | CONCLUDED)

static const struct {
    unsigned from, to;
} steps[] = {
    [STEP_ADMIT] = {UNDECIDED | IN(SKIPPED), IN(QUEUED) | IN(SKIPPED) | IN(ELSEWHERE)},
    [STEP_TURN] = {IN(QUEUED) | CONCLUDED, DECIDED},
    [STEP_REQUEUE] = {CONCLUDED, IN(QUEUED)},
    [STEP_ADOPT] = {UNDECIDED | DECIDED, DECIDED},
    [STEP_AMEND] = {DECIDED | IN(ELSEWHERE), DECIDED | IN(ELSEWHERE)},
};

static void assert_step(url_step step, const url_record *was, const url_record *is)
{
    assert(steps[step].from >> was->state & steps[step].to >> is->state & 1);
    assert(step != STEP_AMEND || is->state == was->state);
    assert(step != STEP_TURN || was->state == URL_QUEUED || was->revisit_at);
    assert(step != STEP_REQUEUE || is->visit > was->visit);
    assert(is->visit >= was->visit);
    (void)step, (void)was, (void)is;
}

bool url_find(url_states *us, url_key key, known_url *out)
{
    *out = (known_url){key};
    return !seen_rules_out(us->seen, &key) && url_record_get(us->env->txn, &key, &out->record);
}

bool url_recall(url_states *us, const known_url *k, buf *text, offer *out)
{
    const host *h = k->record.state == URL_QUEUED ? hosts_find(us->hosts, url_key_host(&k->key)) : NULL;
    *out = (offer){0};
    text->len = 0;
    if (!url_record_read(us->env->txn, &k->key, &k->record, h ? &h->record : NULL, text, &out->discovery))
        return false;
    size_t url_len = text->len;
    buf_add(text, out->discovery.via_url);
    out->discovery.via_url = span_after(buf_span(text), url_len);
    return url_view(span_first(buf_span(text), url_len), &out->url);
}

static void leave_entry(url_states *us, const known_url *k)
{
    const url_record *r = &k->record;
    txn *t = us->env->txn;
    host_id id = url_key_host(&k->key);
    host *h = r->state == URL_QUEUED ? hosts_find(us->hosts, id) : NULL;
    skip_entry entry;
    if (h && r->origin < host_origin_count(&h->record)) {
        queue_key key = queue_key_make(id, r->origin, r->position);
        txn_delete(t, TABLE_QUEUE, queue_key_span(&key));
        host_origin(&h->record, r->origin)->queued--;
        hosts_touch(us->hosts, h);
        hosts_wake(us->hosts, h);
    } else if (r->state == URL_QUEUED) {
        txn_mark_damaged(t);
    } else if (r->state == URL_SKIPPED && skip_entry_get(t, r, &entry)) {
        skip_key key = skip_key_make(r->origin, r->position);
        counts_add_skip(us->counts, id, entry.reason, -1);
        txn_delete(t, TABLE_SKIPS, skip_key_span(&key));
    }
}

static void count(url_states *us, const known_url *k, const url_record *next)
{
    url_totals shift = counts_shift(us->counts, url_key_host(&k->key), &k->record, next);
    host *h =
        shift.pages || shift.fetched || shift.failed ? hosts_find(us->hosts, url_key_host(&k->key)) : NULL;
    if (!h)
        return;
    h->record.pages += (uint64_t)shift.pages;
    h->record.fetched += (uint64_t)shift.fetched;
    h->record.failed += (uint64_t)shift.failed;
    hosts_touch(us->hosts, h);
}

void url_note_first_revisit(url_states *us, host *h)
{
    scan rows = revisits_scan(h->node.key);
    url_key key;
    usec first = scan_next(us->env->txn, &rows) ? revisit_key_split(scan_key(&rows), &key) * SECOND : 0;
    if (first == h->record.next_revisit)
        return;
    h->record.next_revisit = first;
    hosts_touch(us->hosts, h);
    hosts_wake(us->hosts, h);
}

static void move_revisit(url_states *us, const url_key *key, int64_t from, int64_t to)
{
    revisit_key old = revisit_key_make(key, from), new = revisit_key_make(key, to);
    if (from)
        txn_delete(us->env->txn, TABLE_REVISITS, revisit_key_span(&old));
    if (to)
        txn_put(us->env->txn, TABLE_REVISITS, revisit_key_span(&new), SPAN(""));
    host *h = hosts_find(us->hosts, url_key_host(key));
    if (h)
        url_note_first_revisit(us, h);
}

static void write_record(url_states *us, url_step step, known_url *k, url_record next)
{
    txn *t = us->env->txn;
    if (txn_failed(t)) /* Reads find nothing then, so the step may rest on a wrong record. */
        return;
    assert_step(step, &k->record, &next);
    next.revisit_at = url_has_turns(&next) ? next.revisit_at : 0;
    if (next.revisit_at != k->record.revisit_at)
        move_revisit(us, &k->key, k->record.revisit_at, next.revisit_at);
    count(us, k, &next);
    if (url_is_pageless_seed(&next) && !url_is_pageless_seed(&k->record))
        txn_put(t, TABLE_SEEDS, url_key_span(&k->key), SPAN(""));
    if (url_is_pageless_seed(&k->record) && !url_is_pageless_seed(&next))
        txn_delete(t, TABLE_SEEDS, url_key_span(&k->key));
    url_record_put(t, &k->key, &next);
    if (k->record.state == URL_UNKNOWN)
        seen_add(us->seen, &k->key);
    k->record = next;
}

void url_update(url_states *us, url_step step, known_url *k, url_record next)
{
    if (next.state != k->record.state) {
        assert(next.state != URL_QUEUED && next.state != URL_SKIPPED);
        leave_entry(us, k);
        next.origin = 0;
        next.position = 0;
    }
    write_record(us, step, k, next);
}

static url_record record_with(const known_url *k, url_state state, uint32_t visit, const discovery *d)
{
    url_record next = k->record;
    next.state = state;
    next.visit = visit;
    next.flags = d->flags;
    next.depth = d->depth;
    return next;
}

void url_queue(url_states *us, url_step step, known_url *k, uint32_t visit, const url *u,
               const queue_entry *entry)
{
    leave_entry(us, k);
    host *h = hosts_make(us->hosts, u);
    url_record next = record_with(k, URL_QUEUED, visit, &entry->discovery);
    next.origin = hosts_make_origin(us->hosts, h, u);
    hosts_count(us->hosts, h);
    next.position = h->record.next_position++;
    host_origin(&h->record, next.origin)->queued++;
    hosts_touch(us->hosts, h);
    hosts_wake(us->hosts, h);
    queue_entry whole = *entry;
    whole.target = u->target;
    queue_entry_put(us->env->txn, queue_key_make(h->node.key, next.origin, next.position), &whole);
    write_record(us, step, k, next);
}

void url_skip(url_states *us, url_step step, known_url *k, uint32_t visit, const url *u,
              const skip_entry *entry)
{
    url_record next = record_with(k, URL_SKIPPED, visit, &entry->discovery);
    if (k->record.state != URL_SKIPPED) {
        next.origin = skip_domain_of(env_domain_id(us->env, u));
        next.position = (uint64_t)us->counts->state.next_skip++;
    }
    leave_entry(us, k);
    skip_entry kept = *entry;
    kept.url = entry->reason == SKIP_LENGTH ? span_first(u->text, KEPT_OF_LONG_URL) : u->text;
    skip_entry_put(us->env->txn, skip_key_make(next.origin, next.position), &kept);
    counts_add_skip(us->counts, url_key_host(&k->key), entry->reason, 1);
    write_record(us, step, k, next);
}

void url_skip_at_turn(url_states *us, known_url *k, const url *u, skip_entry entry)
{
    entry.url = u->text;
    env_tell(us->env, &(frontier_event){EVENT_SKIPPED, host_slot(url_key_host(&k->key)), k->record.visit,
                                        .skipped = entry});
    url_skip(us, STEP_TURN, k, k->record.visit + 1, u, &entry);
}

void url_rediscover(url_states *us, known_url *k, const discovery *d)
{
    queue_key key = queue_key_make(url_key_host(&k->key), k->record.origin, k->record.position);
    queue_entry entry;
    if (k->record.state == URL_QUEUED && queue_entry_get(us->env->txn, key, &entry)) {
        entry.discovery = *d;
        queue_entry_put(us->env->txn, key, &entry);
    }
    write_record(us, STEP_AMEND, k, record_with(k, k->record.state, k->record.visit, d));
}

void url_drop_version(url_states *us, known_url *k)
{
    url_record next = k->record;
    next.current = 0;
    next.holds = HOLDS_NOTHING;
    write_record(us, STEP_AMEND, k, next);
}

void url_set_revisit(url_states *us, known_url *k, int64_t seconds)
{
    url_record next = k->record;
    next.revisit_at = seconds;
    write_record(us, STEP_AMEND, k, next);
}
