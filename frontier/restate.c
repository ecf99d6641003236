#include "frontier/restate.h"

#include "frontier/domains.h"
#include "frontier/versions.h"

#define ROWS_A_SLICE 2000

static void tell_offer(url_states *us, const known_url *k)
{
    buf text = {0};
    frontier_event e = {EVENT_OFFERED, host_slot(url_key_host(&k->key)), k->record.visit,
                        .offered = {.is_kept = true, .is_restated = true}};
    const host *h = k->record.flags & FOUND_AS_SEED ? hosts_find(us->hosts, url_key_host(&k->key)) : NULL;
    if (url_recall(us, k, &text, &e.offered.offer)) {
        e.offered.offer.priority = h ? h->record.priority : 0;
        env_tell(us->env, &e);
    }
    buf_free(&text);
}

static void restate_fetches(url_states *us, const scan *row)
{
    known_url k = {url_key_from(scan_key(row))};
    if (!url_record_decode(row->value, &k.record))
        return;
    known_url earlier = k;
    earlier.record.visit -= !url_is_concluded(&k.record) && k.record.visit;
    versions_tell_done(us->env, &earlier, k.record.current);
    if (k.record.state == URL_FAILED)
        versions_tell_done(us->env, &k, k.record.latest);
    if (k.record.revisit_at == REVISIT_NOW || k.record.revisit_attempts)
        env_tell(us->env, &(frontier_event){EVENT_REVISIT, host_slot(url_key_host(&k.key)), k.record.visit,
                                            .known.key = k.key});
}

static void restate_queued(url_states *us, const scan *row)
{
    host_id id;
    uint32_t origin;
    queue_key_split(scan_key(row), &id, &origin, &(uint64_t){0});
    queue_entry entry;
    buf text = {0};
    const host *h = hosts_find(us->hosts, id);
    if (h && origin < host_origin_count(&h->record) && queue_entry_decode(row->value, &entry)) {
        origin_add_text(&h->record, origin, &text);
        buf_add(&text, entry.target);
    }
    url u;
    known_url k;
    if (url_view(buf_span(&text), &u) && url_find(us, url_key_in(id, &u), &k))
        tell_offer(us, &k);
    else
        txn_mark_damaged(us->env->txn);
    buf_free(&text);
}

static void restate_skip(url_states *us, const scan *row)
{
    known_url k = {url_key_from(scan_key(row))};
    frontier_event e = {EVENT_SKIPPED, host_slot(url_key_host(&k.key))};
    if (!url_record_decode(row->value, &k.record) || k.record.state != URL_SKIPPED ||
        !skip_entry_get(us->env->txn, &k.record, &e.skipped) || e.skipped.reason == SKIP_LENGTH)
        return;
    e.visit = k.record.visit - 1;
    if (k.record.visit)
        env_tell(us->env, &e);
    else
        tell_offer(us, &k);
}

static void restate_host(url_states *us, const scan *row)
{
    host_id id = wire_fixed_at(scan_key(row), 0, 8);
    const host *h = hosts_find(us->hosts, id);
    if (h &&
        (h->record.pace.crawl_delay || h->record.pace.backoff || h->record.pace.hold_until > us->env->now))
        hosts_tell_pause(us->env, id, &h->record);
    if (h && h->record.bytes)
        hosts_tell_bytes(us->env, id, &h->record);
}

static void restate_root(url_states *us, const scan *row)
{
    env_tell(us->env, &(frontier_event){EVENT_ROOT, COMMON_SLOT, .root = {scan_key(row)}});
}

static void restate_count(url_states *us, const scan *row)
{
    counter c = counter_of_key(scan_key(row));
    if (is_domain_share(c))
        env_tell(us->env,
                 &(frontier_event){EVENT_COUNTED, COMMON_SLOT, .counted = {c, counter_get(us->env->txn, c)}});
}

/* The queue is read from its own table, so that the next holder has it in the same order; and before the
 * skips, so that it has the allowances of the traps. */
static const struct {
    table table;
    void (*tell)(url_states *us, const scan *row);
    bool is_common;
} passes[] = {{TABLE_URLS, restate_fetches},     {TABLE_QUEUE, restate_queued},
              {TABLE_URLS, restate_skip},        {TABLE_HOSTS, restate_host},
              {TABLE_SCOPE, restate_root, true}, {TABLE_PATTERNS, restate_count, true}};

/* The progress is the number of the pass, and the last key that it read. */
bool restate_some(link_piles *piles, unsigned slot, buf *progress)
{
    url_states *us = piles->door->urls;
    bool is_common = slot == COMMON_SLOT;
    /* A link that moved from the pile to the tables meanwhile could land behind the pass. */
    if (!progress->len && !is_common && piles_merge_slot(piles, slot))
        return true;
    hosts_flush(us->hosts);
    int left = ROWS_A_SLICE;
    for (size_t pass = wire_fixed_at(buf_span(progress), 0, 1); pass < COUNT_OF(passes);
         pass++, progress->len = 0) {
        scan rows =
            is_common ? scan_prefix(passes[pass].table, SPAN("")) : scan_slot(passes[pass].table, slot);
        scan_resume(&rows, span_after(buf_span(progress), 1));
        for (; passes[pass].is_common == is_common && left && scan_next(us->env->txn, &rows); left--)
            passes[pass].tell(us, &rows);
        if (!left) {
            buf_set(progress, (span){&(char){(char)pass}, 1});
            buf_add(progress, scan_key(&rows));
            return true;
        }
    }
    return false;
}
