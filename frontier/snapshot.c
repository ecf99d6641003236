/* Writes all that a node knows of a slot into the journal, so that what came before can be purged. */
#include "frontier/journal.h"

/* A URL makes two records. A slot with far more than that is worth writing anew. */
#define RECORDS_PER_URL 6
#define LEAST_RECORDS_TO_SNAPSHOT 2000

void snapshot_if_due(frontier *f, unsigned slot)
{
    membership *m = &f->cluster.member;
    if (slot == COMMON_SLOT || !slots_have(&f->cluster.held, slot))
        return;
    const slot_totals *totals = &f->cluster.totals[slot];
    if ((int64_t)m->unsnapped[slot] >
        LEAST_RECORDS_TO_SNAPSHOT + RECORDS_PER_URL * (totals->queued + totals->fetched + totals->failed)) {
        m->unsnapped[slot] = 0;
        chore_snapshot(f, slot, m->cursors[slot]);
    }
}

static void snapshot_url(frontier *f, const scan *row)
{
    url_key key = url_key_from(scan_key(row));
    url_record r;
    skip_entry skipped;
    if (!url_record_decode(row->value, &r) || r.state == URL_ELSEWHERE)
        return;
    url_record earlier = r;
    earlier.visit -= !url_is_concluded(&r) && r.visit;
    if (r.current)
        journal_done(f, &key, &earlier, r.current);
    if (r.state == URL_FAILED)
        journal_done(f, &key, &r, r.latest);
    if (r.revisit_at == REVISIT_NOW)
        journal_revisit(f, &key, r.visit);
    if (r.state == URL_SKIPPED && r.visit && skip_entry_get(f->txn, &r, &skipped))
        journal_skip(f, &key, &skipped, r.visit - 1);
}

static void snapshot_hosts(frontier *f, unsigned slot)
{
    hosts_flush(f);
    for (scan hosts = slot_scan(TABLE_HOSTS, slot); scan_next(f->txn, &hosts);) {
        host h = {.node.key = wire_fixed_at(scan_key(&hosts), 0, 8)};
        const pace *p = &h.record.pace;
        if (host_record_decode(hosts.value, &h.record) &&
            (p->crawl_delay || p->backoff || p->hold_until > f->now))
            journal_host(f, &h);
        host_record_free(&h.record);
    }
}

static void snapshot_queued(frontier *f, const scan *row)
{
    host_id id;
    uint32_t origin;
    uint64_t place;
    queue_key_split(scan_key(row), &id, &origin, &place);
    const host *h = host_find(f, id);
    queue_entry entry;
    if (!h || origin >= host_origin_count(&h->record) || !queue_entry_decode(row->value, &entry)) {
        txn_mark_damaged(f->txn);
        return;
    }
    buf text = {0};
    origin_add_text(&h->record, origin, &text);
    buf_add(&text, entry.target);
    url u;
    url_record r;
    if (url_view(buf_span(&text), &u)) {
        url_key key = url_key_in(id, &u);
        ledger_find(f, &key, &r);
        journal_offer(f, &u, &entry.discovery, r.visit);
    }
    buf_free(&text);
}

/* The queue comes last, from its own table, so that the next holder has it in the same order. */
static bool next_row(frontier *f, unsigned slot, scan *rows)
{
    if (scan_next(f->txn, rows))
        return true;
    if (rows->which != TABLE_URLS)
        return false;
    *rows = slot_scan(TABLE_QUEUE, slot);
    return scan_next(f->txn, rows);
}

/* The key is the kind, the slot, and the sequence number up to which the journal has been applied. The
 * progress is the last key that was read, whose length tells its table. */
int snapshot_some(frontier *f, span key, span progress, int most)
{
    unsigned slot = (unsigned)wire_fixed_at(key, 1, 2);
    scan rows = slot == COMMON_SLOT                 ? scan_prefix(TABLE_SCOPE, SPAN(""))
                : progress.len == sizeof(queue_key) ? slot_scan(TABLE_QUEUE, slot)
                                                    : slot_scan(TABLE_URLS, slot);
    scan_resume(&rows, progress);
    int count = 0;
    bool more = true;
    for (; count < most && (more = next_row(f, slot, &rows)); count++) {
        if (rows.which == TABLE_SCOPE)
            journal_root(f, scan_key(&rows), 0);
        else
            (rows.which == TABLE_URLS ? snapshot_url : snapshot_queued)(f, &rows);
    }
    if (more) {
        txn_put(f->txn, TABLE_CHORES, key, scan_key(&rows));
        return count;
    }
    if (slot != COMMON_SLOT)
        snapshot_hosts(f, slot);
    if (wire_fixed_at(key, 3, 8))
        journal_purge(f, slot, wire_fixed_at(key, 3, 8));
    txn_delete(f->txn, TABLE_CHORES, key);
    return count;
}
