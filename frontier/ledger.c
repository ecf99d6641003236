/* Every change of a URL's state goes through here, so that its record, its entry in the queue or
 * among the skips, and all the counters change together. */
#include "frontier/journal.h"

#define LEAST_FILTER_KEYS 1000000
#define FILL_KEYS_A_STEP 20000
#define KEPT_OF_LONG_URL 512

void seen_start(frontier *f)
{
    bloom_free(f->seen);
    f->seen =
        bloom_new(MAX(2 * txn_count(f->txn, TABLE_URLS), LEAST_FILTER_KEYS), (size_t)f->settings->memory / 8);
    f->seen_fill = scan_prefix(TABLE_URLS, SPAN(""));
    f->seen_is_whole = false;
}

void seen_fill_some(frontier *f)
{
    if (f->seen && f->seen_is_whole && bloom_is_outgrown(f->seen))
        seen_start(f);
    for (int i = 0; f->seen && !f->seen_is_whole && i < FILL_KEYS_A_STEP; i++) {
        f->seen_is_whole = !scan_next(f->txn, &f->seen_fill);
        url_key key = url_key_from(scan_key(&f->seen_fill));
        if (!f->seen_is_whole)
            bloom_add(f->seen, &key);
    }
}

bool ledger_find(frontier *f, const url_key *key, url_record *r)
{
    *r = (url_record){0};
    return (!f->seen_is_whole || bloom_may_hold(f->seen, key)) && url_record_get(f->txn, key, r);
}

static void leave_queue(frontier *f, const url_key *key, const url_record *r)
{
    host *h = host_find(f, url_key_host(key));
    if (!h || r->origin >= host_origin_count(&h->record)) {
        txn_mark_damaged(f->txn);
        return;
    }
    queue_key place = queue_key_make(h->node.key, r->origin, r->place);
    txn_delete(f->txn, TABLE_QUEUE, queue_key_span(&place));
    host_origin(&h->record, r->origin)->queued--;
    host_touch(f, h);
}

static void leave_entry(frontier *f, const url_key *key, const url_record *r)
{
    skip_entry entry;
    if (r->state == URL_QUEUED)
        leave_queue(f, key, r);
    if (r->state == URL_SKIPPED && skip_entry_get(f->txn, r, &entry)) {
        skip_key place = skip_key_make(r->origin, r->place);
        f->state.totals.skipped[entry.reason]--;
        txn_delete(f->txn, TABLE_SKIPS, skip_key_span(&place));
    }
}

static void count_for_host(frontier *f, const url_key *key, const url_record *was, const url_record *is)
{
    url_totals shift = {0};
    totals_count(&shift, was, -1);
    totals_count(&shift, is, 1);
    slot_totals *in_slot = &f->cluster.totals[host_slot(url_key_host(key))];
    in_slot->queued += shift.queued;
    in_slot->fetched += shift.fetched;
    in_slot->pages += shift.pages;
    in_slot->failed += shift.failed;
    host *h = shift.pages || shift.fetched || shift.failed ? host_find(f, url_key_host(key)) : NULL;
    if (!h)
        return;
    h->record.pages += (uint64_t)shift.pages;
    h->record.fetched += (uint64_t)shift.fetched;
    h->record.failed += (uint64_t)shift.failed;
    host_touch(f, h);
}

static void move_revisit(frontier *f, const url_key *key, int64_t from, int64_t to)
{
    revisit_key old = revisit_key_make(key, from), new = revisit_key_make(key, to);
    if (from)
        txn_delete(f->txn, TABLE_REVISITS, revisit_key_span(&old));
    if (to)
        txn_put(f->txn, TABLE_REVISITS, revisit_key_span(&new), SPAN(""));
    host *h = host_find(f, url_key_host(key));
    if (h)
        revisits_note_first(f, h);
}

static void write_record(frontier *f, const url_key *key, url_record *r, url_record *next)
{
    if (!url_is_concluded(next))
        next->revisit_at = 0;
    if (next->revisit_at != r->revisit_at)
        move_revisit(f, key, r->revisit_at, next->revisit_at);
    totals_count(&f->state.totals, r, -1);
    totals_count(&f->state.totals, next, 1);
    count_for_host(f, key, r, next);
    if (url_is_pageless_seed(next) && !url_is_pageless_seed(r))
        txn_put(f->txn, TABLE_SEEDS, url_key_span(key), SPAN(""));
    if (url_is_pageless_seed(r) && !url_is_pageless_seed(next))
        txn_delete(f->txn, TABLE_SEEDS, url_key_span(key));
    if (r->state == URL_UNKNOWN && f->seen)
        bloom_add(f->seen, key);
    url_record_put(f->txn, key, next);
    *r = *next;
}

void ledger_update(frontier *f, const url_key *key, url_record *r, const url_record *next)
{
    url_record copy = *next;
    if (next->state != r->state) {
        leave_entry(f, key, r);
        copy.origin = 0;
        copy.place = 0;
    }
    write_record(f, key, r, &copy);
}

static url_record record_with(const url_record *r, url_state state, const discovery *l)
{
    url_record next = *r;
    next.state = state;
    next.flags = l->flags;
    next.depth = l->depth;
    return next;
}

void ledger_queue(frontier *f, const url_key *key, url_record *r, const url *u, const queue_entry *entry)
{
    if (!entry->attempts)
        journal_offer(f, u, &entry->discovery, r->visit);
    if (!slot_is_ours(f, url_key_host(key)) && !f->cluster.is_replaying && r->state != URL_QUEUED &&
        !r->latest) {
        url_record passed_on = record_with(r, URL_ELSEWHERE, &entry->discovery);
        ledger_update(f, key, r, &passed_on);
        return;
    }
    leave_entry(f, key, r);
    host *h = host_for(f, u);
    url_record next = record_with(r, URL_QUEUED, &entry->discovery);
    next.origin = host_origin_for(f, h, u);
    host_count(f, h);
    f->state.finished = false;
    next.place = h->record.next_place++;
    host_origin(&h->record, next.origin)->queued++;
    host_touch(f, h);
    queue_entry_put(f->txn, queue_key_make(h->node.key, next.origin, next.place), entry);
    write_record(f, key, r, &next);
    host_wake(f, h);
}

void ledger_skip(frontier *f, const url_key *key, url_record *r, const url *u, const skip_entry *entry)
{
    url_record next = record_with(r, URL_SKIPPED, &entry->discovery);
    if (r->state != URL_SKIPPED) {
        next.origin = skip_domain_of(named_domain(f, u->host));
        next.place = (uint64_t)f->state.next_skip++;
    }
    leave_entry(f, key, r);
    skip_entry kept = *entry;
    kept.url = entry->reason == SKIP_LENGTH ? span_first(u->text, KEPT_OF_LONG_URL) : u->text;
    skip_entry_put(f->txn, skip_key_make(next.origin, next.place), &kept);
    f->state.totals.skipped[entry->reason]++;
    write_record(f, key, r, &next);
}

void ledger_skip_at_turn(frontier *f, const url_key *key, url_record *r, const url *u,
                         const skip_entry *entry)
{
    skip_entry whole = *entry;
    whole.url = u->text;
    journal_skip(f, key, &whole, r->visit++);
    ledger_skip(f, key, r, u, entry);
}

bool ledger_recall(frontier *f, const url_key *key, const url_record *r, buf *text, url *u, discovery *l)
{
    const host *h = r->state == URL_QUEUED ? host_find(f, url_key_host(key)) : NULL;
    text->len = 0;
    if (!url_record_read(f->txn, key, r, h ? &h->record : NULL, text, l))
        return false;
    size_t url_len = text->len;
    buf_add(text, l->via_url);
    l->via_url = span_after(buf_span(text), url_len);
    return url_view(span_first(buf_span(text), url_len), u);
}
