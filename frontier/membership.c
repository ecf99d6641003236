/* What a node keeps about its place in a cluster: the slots that it holds, its outbox and its cursors. */
#include "frontier/journal.h"

#define ROW_BYTES (256 * KIB)
/* NATS acknowledges before it syncs, which it does every two minutes. */
#define ROW_KEPT_FOR (5 * MINUTE)
#define ROWS_TRIMMED_A_COMMIT 64

bool slot_is_ours(const frontier *f, host_id id)
{
    return !f->cluster.member.cluster_id || slots_have(&f->cluster.held, host_slot(id));
}

int64_t pages_so_far(const frontier *f)
{
    if (!f->cluster.member.cluster_id || f->settings->max_pages == UNLIMITED)
        return f->state.totals.pages;
    int64_t pages = f->cluster.pages_elsewhere;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        pages += slots_have(&f->cluster.held, slot) ? f->cluster.totals[slot].pages : 0;
    return pages;
}

#define STORED_NUMBERS(X)                                                                                    \
    X(member.cluster_id)                                                                                     \
    X(member.folder_id) X(member.acknowledged) X(member.bookmark) X(member.bookmark_time) X(last_row)
#define GET_NUMBER(field) c->field = wire_get(&in);
#define PUT_NUMBER(field) wire_put(&out, c->field);

void membership_load(frontier *f)
{
    cluster_part *c = &f->cluster;
    membership *m = &c->member;
    c->nodes = 1;
    c->page_slot = JOURNAL_PARTS;
    c->forgotten = txn_get_json(f->txn, TABLE_META, SPAN("forgotten"));
    wire in = {0};
    if (!txn_get(f->txn, TABLE_META, SPAN("membership"), &in.rest))
        return;
    STORED_NUMBERS(GET_NUMBER)
    span_store(wire_get_span(&in), m->node, sizeof m->node);
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        m->cursors[slot] = wire_get(&in);
        m->unsnapped[slot] = wire_get(&in);
    }
    if (in.bad)
        txn_mark_damaged(f->txn);
    txn_get(f->txn, TABLE_META, SPAN("crawl"), &in.rest);
    span_store(in.rest, m->crawl, sizeof m->crawl);
}

static void write_rows(frontier *f)
{
    cluster_part *c = &f->cluster;
    for (wire in = {buf_span(&c->outbox), false}; wire_more(&in);) {
        const char *start = in.rest.ptr;
        unsigned slot;
        entry_timing timing;
        while (wire_more(&in) && (size_t)(in.rest.ptr - start) < ROW_BYTES)
            outbox_entry_get(&in, &slot, &timing);
        txn_put_numbered(f->txn, TABLE_OUTBOX, ++c->last_row, span_between(start, in.rest.ptr));
    }
    buf_reset(&c->outbox);
}

static void trim_rows(frontier *f)
{
    scan rows = scan_prefix(TABLE_OUTBOX, SPAN(""));
    for (int i = 0; i < ROWS_TRIMMED_A_COMMIT && scan_next(f->txn, &rows); i++) {
        if (wire_fixed_at(scan_key(&rows), 0, 8) > f->cluster.acknowledged_long_ago)
            break;
        txn_delete(f->txn, TABLE_OUTBOX, scan_key(&rows));
    }
}

void membership_flush(frontier *f)
{
    cluster_part *c = &f->cluster;
    const membership *m = &c->member;
    if (!m->cluster_id)
        return;
    write_rows(f);
    /* Two marks that move up every five minutes, so a row stays between five and ten after its
     * acknowledgement. */
    if (f->now >= c->next_ageing) {
        c->acknowledged_long_ago = c->acknowledged_lately;
        c->acknowledged_lately = m->acknowledged;
        c->next_ageing = f->now + ROW_KEPT_FOR;
    }
    trim_rows(f);
    buf out = {0};
    STORED_NUMBERS(PUT_NUMBER)
    wire_put_span(&out, span_of(m->node));
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        wire_put(&out, m->cursors[slot]);
        wire_put(&out, m->unsnapped[slot]);
    }
    txn_put(f->txn, TABLE_META, SPAN("membership"), buf_span(&out));
    buf_free(&out);
    c->is_dirty = false;
}

void membership_free(frontier *f)
{
    buf_free(&f->cluster.outbox);
    buf_free(&f->cluster.record);
    buf_free(&f->cluster.source);
    json_decref(f->cluster.forgotten);
}

const membership *frontier_membership(const frontier *f)
{
    return &f->cluster.member;
}

/* The outbox may hold URLs for other nodes that no snapshot has. Its orders and purges were for the old
 * journal alone. */
static void keep_outbox_for_new_journal(frontier *f)
{
    buf kept = {0};
    for (scan rows = scan_prefix(TABLE_OUTBOX, SPAN("")); scan_next(f->txn, &rows); kept.len = 0) {
        for (wire in = {rows.value, false}; wire_more(&in);) {
            unsigned slot;
            entry_timing timing;
            span record = outbox_entry_get(&in, &slot, &timing);
            if (timing != ENTRY_ONCE && timing != ENTRY_PURGE)
                outbox_entry_put(&kept, slot, timing, record);
        }
        txn_put(f->txn, TABLE_OUTBOX, scan_key(&rows), buf_span(&kept));
    }
    buf_free(&kept);
}

void frontier_join(frontier *f, uint64_t cluster_id, const char *crawl, const char *node)
{
    membership *m = &f->cluster.member;
    if (m->cluster_id != cluster_id) {
        *m = (membership){.cluster_id = cluster_id,
                          .folder_id = m->folder_id ? m->folder_id : random_number() | 1};
        keep_outbox_for_new_journal(f);
        chores_drop_purging_snapshots(f);
        for (unsigned slot = 0; slot < JOURNAL_PARTS && txn_count(f->txn, TABLE_URLS); slot++)
            chore_snapshot(f, slot, 0);
    }
    span_store(span_of(crawl), m->crawl, sizeof m->crawl);
    span_store(span_of(node), m->node, sizeof m->node);
    txn_put(f->txn, TABLE_META, SPAN("crawl"), span_of(crawl));
    f->cluster.is_dirty = true;
}

void frontier_rewind(frontier *f)
{
    chores_drop_purging_snapshots(f);
    memset(f->cluster.member.cursors, 0, sizeof f->cluster.member.cursors);
    f->cluster.is_dirty = true;
}

void frontier_note_acknowledged(frontier *f, uint64_t row, uint64_t bookmark, uint64_t bookmark_time)
{
    membership *m = &f->cluster.member;
    m->acknowledged = row;
    m->bookmark = bookmark;
    m->bookmark_time = bookmark_time;
}

uint64_t frontier_outbox_end(const frontier *f, bool *has_more)
{
    *has_more = f->cluster.outbox.len;
    return f->cluster.last_row;
}

bool frontier_has_urgent_news(const frontier *f, uint64_t acknowledged)
{
    return f->cluster.urgent_row > acknowledged;
}

void frontier_hold(frontier *f, unsigned slot)
{
    slot_totals *totals = &f->cluster.totals[slot];
    slots_put(&f->cluster.held, slot, true);
    f->cluster.held_since[slot] = f->now;
    *totals = (slot_totals){0};
    hosts_flush(f);
    for (scan hosts = slot_scan(TABLE_HOSTS, slot); scan_next(f->txn, &hosts); frontier_checkpoint(f)) {
        host *h = host_find(f, wire_fixed_at(scan_key(&hosts), 0, 8));
        if (!h)
            break;
        totals->queued += (int64_t)host_queued(&h->record);
        totals->fetched += (int64_t)h->record.fetched;
        totals->pages += (int64_t)h->record.pages;
        totals->failed += (int64_t)h->record.failed;
        totals->hosts += h->record.next_place > 0;
        host_wake(f, h);
    }
}

void frontier_let_go(frontier *f, unsigned slot)
{
    slots_put(&f->cluster.held, slot, false);
    f->cluster.has_let_go = true;
}

bool frontier_slot_is_quiet(const frontier *f, unsigned slot)
{
    return !f->cluster.jobs_out[slot];
}

const slot_totals *frontier_slot_totals(const frontier *f)
{
    return f->cluster.totals;
}

void frontier_set_peers(frontier *f, unsigned nodes, int64_t pages_elsewhere)
{
    bool has_changed = f->cluster.nodes != MAX(nodes, 1);
    f->cluster.nodes = MAX(nodes, 1);
    f->cluster.pages_elsewhere = pages_elsewhere;
    if (has_changed)
        set_scheduler_limits(f);
}

void frontier_forget_node(frontier *f, const char *node, usec wall)
{
    if (!f->cluster.forgotten)
        f->cluster.forgotten = json_object();
    json_put_int(f->cluster.forgotten, node, MAX(wall, json_get_int(f->cluster.forgotten, node)));
    txn_put_json(f->txn, TABLE_META, SPAN("forgotten"), f->cluster.forgotten);
}
