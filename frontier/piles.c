#include "frontier/piles.h"

/* A pile is merged when it has this many links for each URL in its slot's tables. */
#define SHARE 0.5
#define ROW_BYTES (4 * KIB - 16) /* One of LMDB's pages, less its header. */
#define LINKS_A_SLICE 4000
/* The other piles are merged one by one, so that no host waits for ever, and so slowly that the writes do not
 * matter. */
#define TIDYING_A_LINK (10 * MILLISECOND)

typedef struct {
    host_id host;
    size_t offset;
} sorted_link;

void piles_add(link_piles *p, url_key key, const offer *o)
{
    host_id id = url_key_host(&key);
    pile *own = &p->slots[host_slot(id)];
    pile_entry entry = {key,
                        seen_add(p->door->urls->seen, &key),
                        rules_judge(p->env, &o->url, &o->discovery).reason,
                        o->discovery,
                        o->modified,
                        o->url.text};
    p->fresh_bytes -= own->fresh.len;
    pile_entry_encode(&entry, &own->fresh);
    p->fresh_bytes += own->fresh.len;
    counts_add_piled(p->counts, &entry, 1);
    const host *h = entry.skipped || own->has_work ? NULL : hosts_peek(p->door->urls->hosts, id);
    if (!entry.skipped)
        *(h && !host_is_short_of_work(h) ? &own->has_spare : &own->has_work) = true;
}

static void put_row(link_piles *p, unsigned slot, span links)
{
    txn_put_numbered(p->env->txn, TABLE_PILES,
                     (uint64_t)slot << 56 | (uint64_t)++p->counts->state.next_pile_row, links);
}

static void flush_slot(link_piles *p, unsigned slot)
{
    buf *fresh = &p->slots[slot].fresh;
    span rest = buf_span(fresh);
    while (rest.len > ROW_BYTES) {
        pile_entry entry;
        size_t len = 0;
        for (wire in = {rest, false};
             pile_entry_next(&in, &entry) && (!len || rest.len - in.rest.len <= ROW_BYTES);)
            len = rest.len - in.rest.len;
        put_row(p, slot, span_first(rest, len));
        rest = span_after(rest, len);
    }
    if (rest.len)
        put_row(p, slot, rest);
    p->fresh_bytes -= fresh->len;
    if (fresh->cap > 32 * KIB)
        buf_free(fresh);
    fresh->len = 0;
}

void piles_flush(link_piles *p)
{
    for (unsigned slot = 0; p->fresh_bytes && slot < SLOT_COUNT; slot++)
        flush_slot(p, slot);
}

void piles_free(link_piles *p)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        buf_free(&p->slots[slot].fresh);
    buf_free(&p->merge.links);
    buf_free(&p->merge.order);
}

void piles_note_short_host(link_piles *p, host_id id)
{
    p->slots[host_slot(id)].has_work |= p->slots[host_slot(id)].has_spare;
}

void piles_expect_work(link_piles *p)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        p->slots[slot].has_work = p->counts->slots[slot].piled;
}

int64_t piles_count(const link_piles *p)
{
    int64_t count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        count += p->counts->slots[slot].piled;
    return count;
}

/* Within a host the links keep their order. */
static int compare_links(const void *first, const void *second)
{
    const sorted_link *a = first, *b = second;
    return a->host != b->host ? (a->host > b->host) - (a->host < b->host)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

/* Of a pile that outgrows its share of the memory, the oldest part. */
static void begin_merge(link_piles *p, unsigned slot)
{
    buf *links = &p->merge.links;
    flush_slot(p, slot);
    p->merge.slot = slot;
    p->merge.done = 0;
    for (scan rows = scan_slot(TABLE_PILES, slot);
         links->len < (size_t)p->env->settings->memory / 32 && scan_next(p->env->txn, &rows);) {
        buf_add(links, rows.value);
        p->merge.last_row = wire_fixed_at(scan_key(&rows), 0, 8);
    }
    wire in = {buf_span(links), false};
    pile_entry entry;
    for (size_t offset = 0; pile_entry_next(&in, &entry); offset = links->len - in.rest.len) {
        sorted_link link = {url_key_host(&entry.key), offset};
        BUF_PUSH(&p->merge.order, link);
    }
    if (in.bad || !p->merge.order.len) /* The count says that there are some. */
        txn_mark_damaged(p->env->txn);
    else
        qsort(p->merge.order.ptr, BUF_COUNT(p->merge.order, sorted_link), sizeof(sorted_link), compare_links);
    if ((int64_t)BUF_COUNT(p->merge.order, sorted_link) >= p->counts->slots[slot].piled)
        p->slots[slot].has_work = p->slots[slot].has_spare = false;
}

static void end_merge(link_piles *p)
{
    pile_entry entry;
    for (wire in = {buf_span(&p->merge.links), false}; pile_entry_next(&in, &entry);)
        counts_add_piled(p->counts, &entry, -1);
    for (scan rows = scan_slot(TABLE_PILES, p->merge.slot);
         scan_next(p->env->txn, &rows) && wire_fixed_at(scan_key(&rows), 0, 8) <= p->merge.last_row;)
        txn_delete(p->env->txn, TABLE_PILES, scan_key(&rows));
    buf_reset(&p->merge.links);
    buf_reset(&p->merge.order);
}

/* Gives how many links it admitted. */
static size_t merge_slice(link_piles *p, size_t most)
{
    size_t count = BUF_COUNT(p->merge.order, sorted_link), slice = MIN(count - p->merge.done, most);
    for (size_t end = p->merge.done + slice; p->merge.done < end; p->merge.done++) {
        wire in = {span_after(buf_span(&p->merge.links),
                              BUF_ITEMS(p->merge.order, sorted_link)[p->merge.done].offset),
                   false};
        pile_entry entry;
        pile_entry_next(&in, &entry);
        offer o = {.discovery = entry.discovery, .modified = entry.modified};
        if (url_view(entry.url, &o.url) && env_host_id(p->env, &o.url) == url_key_host(&entry.key))
            door_admit(p->door, entry.key, &o);
        else
            txn_mark_damaged(p->env->txn);
    }
    if (p->merge.done == count)
        end_merge(p);
    return slice;
}

static bool is_due(link_piles *p, unsigned slot, merge_need need)
{
    const slot_counts *counts = &p->counts->slots[slot];
    if (!counts->piled || need == MERGE_ALL || (double)counts->piled >= SHARE * (double)counts->records)
        return counts->piled;
    if (!slots_have(&p->env->held, slot))
        return false;
    bool is_needed = need == MERGE_NEEDED && p->slots[slot].has_work;
    if (is_needed || p->env->now < p->next_tidying)
        return is_needed;
    p->next_tidying = p->env->now + counts->piled * TIDYING_A_LINK;
    return true;
}

bool piles_merge_some(link_piles *p, merge_need need)
{
    size_t left = LINKS_A_SLICE;
    for (unsigned looks = 0;
         left && (p->merge.order.len || looks < SLOT_COUNT) && !txn_failed(p->env->txn);) {
        if (p->merge.order.len)
            left -= merge_slice(p, left);
        else if (looks++, is_due(p, p->next_slot = (p->next_slot + 1) % SLOT_COUNT, need))
            begin_merge(p, p->next_slot);
    }
    return left < LINKS_A_SLICE;
}

bool piles_merge_slot(link_piles *p, unsigned slot)
{
    if (!p->merge.order.len && p->counts->slots[slot].piled)
        begin_merge(p, slot);
    return p->counts->slots[slot].piled && merge_slice(p, LINKS_A_SLICE);
}
