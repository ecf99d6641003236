#include "replication/replica.h"

#include "base/headers.h"
#include "cluster/outbox.h"
#include "dedup/keys.h"
#include "replication/records.h"

#define COMMIT_EVERY (250 * MILLISECOND)
#define ROW_BYTES (256 * KIB)
/* NATS acknowledges before it syncs, which it does every two minutes. */
#define ROW_KEPT_FOR (5 * MINUTE)
#define ROWS_TRIMMED_A_COMMIT 64
/* A URL makes a few records. A slot with far more than that is worth writing anew. */
#define RECORDS_PER_URL 8
#define LEAST_RECORDS_TO_SNAPSHOT 2000

struct replica {
    frontier *frontier;
    membership member;
    uint64_t run_id;
    usec dirty_since;   /* 0 if the next commit has nothing of ours. */
    buf outbox, record; /* What the next commit adds, and the record that is being made. */
    uint64_t committed_row, urgent_row, acknowledged_lately, acknowledged_long_ago;
    usec next_ageing;
    json_t *forgotten; /* For each node, up to when. */
    json_t *keepers;   /* See replica_keepers. */
    struct {
        uint64_t number;
        buf url;
        unsigned slot;
    } source; /* The page whose links were offered last. */
};

static void note_dirty(replica *r)
{
    r->dirty_since = r->dirty_since ? r->dirty_since : frontier_now(r->frontier);
}

static void post(replica *r, unsigned slot, entry_timing timing)
{
    outbox_entry_put(&r->outbox, slot, timing, buf_span(&r->record));
    r->record.len = 0;
    note_dirty(r);
}

/* Numbers in our log mean nothing to another node. For a seed's redirect it needs the seed, to tell
 * whether the chain has left its domain. Gives the slot of the page that led there, if it is known. */
static unsigned make_portable(replica *r, discovery *d)
{
    txn *t = frontier_txn(r->frontier);
    uint64_t via = d->via;
    if (via && via != r->source.number) {
        url u;
        r->source.number = via;
        buf_set(&r->source.url, discovery_source(t, d));
        r->source.slot =
            url_view(buf_span(&r->source.url), &u) ? host_slot(host_id_of(u.host)) : JOURNAL_PARTS;
    }
    d->via_url = d->flags & FOUND_MOVED ? discovery_seed(t, d) : via ? buf_span(&r->source.url) : d->via_url;
    d->via = 0;
    return via ? r->source.slot : JOURNAL_PARTS;
}

/* The next holder needs only enough to ask whether the page has changed. */
static void keep_essentials(const replica *r, fetch_record *fetch, buf *validators)
{
    for (span rest = fetch->response, name, value; headers_next(&rest, &name, &value);)
        if (span_among(
                name,
                "etag last-modified content-type x-robots-tag tdm-reservation tdm-policy content-signal"))
            buf_printf(validators, "%.*s: %.*s\r\n", SPAN_ARG(name), SPAN_ARG(span_first(value, KIB)));
    fetch->address = fetch->marks & MARK_ELSEWHERE ? fetch->address : span_of(r->member.node);
    fetch->marks = MARK_ELSEWHERE | (fetch->marks & MARK_SHELL);
    fetch->response = span_first(buf_span(validators), 8 * KIB);
    fetch->request = fetch->protocol = fetch->detail = fetch->render_notes = fetch->upload = SPAN("");
    fetch->previous = fetch->duplicate_of = 0;
    fetch->change = CHANGE_NONE;
}

static void on_event(void *context, const frontier_event *told)
{
    static const entry_timing timings[EVENT_KINDS] = {
        [EVENT_DONE] = ENTRY_USUAL,     [EVENT_SKIPPED] = ENTRY_USUAL,   [EVENT_REVISIT] = ENTRY_USUAL,
        [EVENT_BYTES] = ENTRY_USUAL,    [EVENT_ASKED] = ENTRY_ONCE,      [EVENT_ANSWERED] = ENTRY_ONCE,
        [EVENT_RESTATED] = ENTRY_USUAL, [EVENT_PART_ASKED] = ENTRY_ONCE, [EVENT_PART_ANSWERED] = ENTRY_ONCE};
    replica *r = context;
    frontier_event e = *told;
    entry_timing timing = timings[e.kind];
    buf validators = {0};
    /* A page is done only once its links are safe. Those in its own slot travel in its own message. */
    if (e.kind == EVENT_OFFERED &&
        (make_portable(r, &e.offered.offer.discovery) == e.slot || e.offered.is_restated))
        timing = ENTRY_USUAL;
    if (e.kind == EVENT_DONE || e.kind == EVENT_SKIPPED)
        make_portable(r, e.kind == EVENT_DONE ? &e.done.fetch.discovery : &e.skipped.discovery);
    if (e.kind == EVENT_DONE)
        keep_essentials(r, &e.done.fetch, &validators);
    if (e.kind == EVENT_PAUSED)
        r->urgent_row = r->member.last_row + 1;
    record_of_event(&e, e.kind == EVENT_OFFERED && e.offered.is_kept ? r->run_id : 0, &r->record);
    post(r, e.slot, timing);
    if (e.kind == EVENT_RESTATED && e.mark) {
        wire_put(&r->record, e.mark);
        post(r, e.slot, ENTRY_PURGE);
    }
    buf_free(&validators);
}

replica *replica_new(frontier *f)
{
    replica *r = mem_zeroed(sizeof *r);
    r->frontier = f;
    r->run_id = random_number() >> 16 | 1;
    r->forgotten = txn_get_json(frontier_txn(f), TABLE_META, SPAN("forgotten"));
    r->keepers = txn_get_json(frontier_txn(f), TABLE_META, SPAN("keepers"));
    r->keepers = r->keepers ? r->keepers : json_object();
    membership_get(frontier_txn(f), &r->member);
    r->committed_row = r->member.last_row;
    if (r->member.cluster_id)
        frontier_listen(f, on_event, r);
    return r;
}

void replica_free(replica *r)
{
    if (!r)
        return;
    buf_free(&r->outbox);
    buf_free(&r->record);
    buf_free(&r->source.url);
    json_decref(r->forgotten);
    json_decref(r->keepers);
    free(r);
}

frontier *replica_frontier(const replica *r)
{
    return r->frontier;
}

const membership *replica_membership(const replica *r)
{
    return &r->member;
}

static bool is_heavy(const replica *r)
{
    return frontier_is_heavy(r->frontier) ||
           r->outbox.len > (size_t)frontier_settings(r->frontier)->memory / 32;
}

usec replica_commit_due(const replica *r)
{
    usec own = is_heavy(r)      ? frontier_now(r->frontier)
               : r->dirty_since ? r->dirty_since + COMMIT_EVERY
                                : NEVER;
    return MIN(own, frontier_commit_due(r->frontier));
}

static void write_rows(replica *r, txn *t)
{
    for (wire in = {buf_span(&r->outbox), false}; wire_more(&in);) {
        const char *start = in.rest.ptr;
        while (wire_more(&in) && (size_t)(in.rest.ptr - start) < ROW_BYTES)
            outbox_entry_get(&in, &(unsigned){0}, &(entry_timing){0});
        txn_put_numbered(t, TABLE_OUTBOX, ++r->member.last_row, span_between(start, in.rest.ptr));
    }
    buf_reset(&r->outbox);
}

/* Two marks move up every five minutes, so a row stays between five and ten after its acknowledgement. */
static void trim_rows(replica *r, txn *t)
{
    if (frontier_now(r->frontier) >= r->next_ageing) {
        r->acknowledged_long_ago = r->acknowledged_lately;
        r->acknowledged_lately = r->member.acknowledged;
        r->next_ageing = frontier_now(r->frontier) + ROW_KEPT_FOR;
    }
    scan rows = scan_prefix(TABLE_OUTBOX, SPAN(""));
    for (int i = 0; i < ROWS_TRIMMED_A_COMMIT && scan_next(t, &rows) &&
                    wire_fixed_at(scan_key(&rows), 0, 8) <= r->acknowledged_long_ago;
         i++)
        txn_delete(t, TABLE_OUTBOX, scan_key(&rows));
}

bool replica_commit(replica *r, error *err)
{
    txn *t = frontier_txn(r->frontier);
    if (r->member.cluster_id) {
        write_rows(r, t);
        trim_rows(r, t);
        membership_put(t, &r->member);
    }
    r->dirty_since = 0;
    r->committed_row = r->member.last_row;
    return frontier_commit(r->frontier, err);
}

bool replica_commit_if_heavy(replica *r, error *err)
{
    return !is_heavy(r) || replica_commit(r, err);
}

/* The outbox may hold URLs for other nodes that no snapshot has. Its orders and purges were for the old
 * journal alone. */
static void keep_outbox_for_new_journal(txn *t)
{
    buf kept = {0};
    for (scan rows = scan_prefix(TABLE_OUTBOX, SPAN("")); scan_next(t, &rows); kept.len = 0) {
        for (wire in = {rows.value, false}; wire_more(&in);) {
            unsigned slot;
            entry_timing timing;
            span record = outbox_entry_get(&in, &slot, &timing);
            json_t *order = timing == ENTRY_PURGE ? NULL : record_read_order(record);
            if (timing != ENTRY_ONCE && timing != ENTRY_PURGE && !order)
                outbox_entry_put(&kept, slot, timing, record);
            json_decref(order);
        }
        txn_put(t, TABLE_OUTBOX, scan_key(&rows), buf_span(&kept));
    }
    buf_free(&kept);
}

void replica_join(replica *r, uint64_t cluster_id, const char *crawl, const char *node)
{
    membership *m = &r->member;
    txn *t = frontier_txn(r->frontier);
    if (!m->cluster_id)
        frontier_listen(r->frontier, on_event, r);
    if (m->cluster_id != cluster_id) {
        write_rows(r, t);
        *m = (membership){cluster_id, m->folder_id ? m->folder_id : random_number() | 1,
                          .last_row = m->last_row, .own = m->own};
        r->committed_row = r->acknowledged_lately = r->acknowledged_long_ago = 0;
        keep_outbox_for_new_journal(t);
        txn_clear(t, TABLE_ORDERS);
        frontier_cancel_marked_restates(r->frontier);
        const slot_counts *counts = frontier_slot_counts(r->frontier);
        for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++)
            if (slot == COMMON_SLOT || counts[slot].records || counts[slot].piled)
                frontier_restate(r->frontier, slot, 0);
    }
    span_store(span_of(crawl), m->crawl, sizeof m->crawl);
    span_store(span_of(node), m->node, sizeof m->node);
    note_dirty(r);
}

/* An order that a client gave is in no outbox, so each node sends again those that it has carried out. */
void replica_rewind(replica *r)
{
    frontier_cancel_marked_restates(r->frontier);
    memset(r->member.cursors, 0, sizeof r->member.cursors);
    for (scan orders = scan_prefix(TABLE_ORDERS, SPAN("")); scan_next(frontier_txn(r->frontier), &orders);) {
        buf_add(&r->record, orders.value);
        post(r, COMMON_SLOT, ENTRY_ONCE);
    }
    note_dirty(r);
}

void replica_note_acknowledged(replica *r, uint64_t row, uint64_t bookmark, uint64_t bookmark_time)
{
    r->member.acknowledged = row;
    r->member.bookmark = bookmark;
    r->member.bookmark_time = bookmark_time;
}

void replica_note_own(replica *r, unsigned slot, bool is_own)
{
    if (slots_have(&r->member.own, slot) != is_own)
        note_dirty(r);
    slots_put(&r->member.own, slot, is_own);
}

uint64_t replica_committed_row(const replica *r)
{
    return r->committed_row;
}

bool replica_has_uncommitted(const replica *r)
{
    return r->outbox.len;
}

bool replica_has_urgent_news(const replica *r)
{
    return r->urgent_row > r->member.acknowledged;
}

static void note_keeper(replica *r, const fetch_record *fetch)
{
    span name = fetch->address;
    if (!fetch->has_body || json_object_getn(r->keepers, name.ptr, name.len) ||
        span_equal(name, span_of(r->member.node)) || replica_is_forgotten(r, fetch))
        return;
    json_object_setn_new(r->keepers, name.ptr, name.len, json_true());
    txn_put_json(frontier_txn(r->frontier), TABLE_META, SPAN("keepers"), r->keepers);
}

const json_t *replica_keepers(const replica *r)
{
    return r->keepers;
}

static void adopt(replica *r, const frontier_event *e)
{
    url u;
    frontier_adopt(r->frontier, e);
    if (e->kind == EVENT_DONE)
        note_keeper(r, &e->done.fetch);
    if (e->kind != EVENT_DONE || !replica_is_forgotten(r, &e->done.fetch) || !url_view(e->done.fetch.url, &u))
        return;
    url_key key = url_key_of(&u);
    url_record now;
    if (url_record_get(frontier_txn(r->frontier), &key, &now) && now.visit == e->visit)
        frontier_requeue(r->frontier, &key, true);
}

static bool obey(replica *r, span record, order_listener *listener, void *context)
{
    json_t *order = record_read_order(record);
    uint64_t id = (uint64_t)json_get_int(order, "id");
    bool is_done = !order || txn_get_numbered(frontier_txn(r->frontier), TABLE_ORDERS, id, NULL) ||
                   listener(context, order);
    if (is_done && id)
        txn_put_numbered(frontier_txn(r->frontier), TABLE_ORDERS, id, record);
    json_decref(order);
    return is_done;
}

bool replica_apply(replica *r, unsigned slot, uint64_t sequence, span *records, order_listener *listener,
                   void *context)
{
    note_dirty(r);
    for (wire in = {*records, false}; wire_more(&in); *records = in.rest) {
        span record = wire_get_span(&in);
        frontier_event e;
        uint64_t author;
        if (is_heavy(r))
            return false;
        if (!record_read_event(record, slot, &e, &author)) {
            if (!obey(r, record, listener, context))
                return false;
            continue;
        }
        if (author != r->run_id)
            adopt(r, &e);
        r->member.unsnapped[slot] = e.kind == EVENT_RESTATED ? 0 : r->member.unsnapped[slot] + 1;
    }
    r->member.cursors[slot] = sequence;
    return true;
}

void replica_snapshot_if_due(replica *r, unsigned slot)
{
    const slot_counts *counts = &frontier_slot_counts(r->frontier)[slot];
    if ((int64_t)r->member.unsnapped[slot] >
        LEAST_RECORDS_TO_SNAPSHOT + RECORDS_PER_URL * (counts->records + counts->piled)) {
        r->member.unsnapped[slot] = 0;
        frontier_restate(r->frontier, slot, r->member.cursors[slot]);
    }
}

void replica_broadcast(replica *r, const json_t *order)
{
    record_of_order(order, &r->record);
    post(r, COMMON_SLOT, ENTRY_EARLY);
    r->urgent_row = r->member.last_row + 1;
}

void replica_forget_node(replica *r, const char *node, usec wall)
{
    r->forgotten = r->forgotten ? r->forgotten : json_object();
    json_put_int(r->forgotten, node, MAX(wall, json_get_int(r->forgotten, node)));
    txn_put_json(frontier_txn(r->frontier), TABLE_META, SPAN("forgotten"), r->forgotten);
    json_object_del(r->keepers, node);
    txn_put_json(frontier_txn(r->frontier), TABLE_META, SPAN("keepers"), r->keepers);
}

bool replica_is_forgotten(const replica *r, const fetch_record *fetch)
{
    const json_t *when = json_object_getn(r->forgotten, fetch->address.ptr, fetch->address.len);
    return (fetch->marks & MARK_ELSEWHERE) && when && fetch->fetched_at <= json_integer_value(when);
}
