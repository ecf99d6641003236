#include "frontier/counts.h"

#include "storage/tally.h"

bool counts_load(crawl_counts *c, txn *t)
{
    state_get(t, &c->state);
    if (slot_counts_get(t, c->slots))
        return true;
    c->state.body_bytes = c->state.body_bytes ? c->state.body_bytes : c->state.bytes;
    counts_rebuild_slots(c, t);
    return false;
}

void counts_store(const crawl_counts *c, txn *t)
{
    state_put(t, &c->state);
    slot_counts_put(t, c->slots);
}

void counts_rebuild_slots(crawl_counts *c, txn *t)
{
    memset(c->slots, 0, sizeof c->slots);
    host_record h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN("")); scan_next(t, &hosts); host_record_free(&h)) {
        slot_counts *slot = &c->slots[(unsigned char)hosts.key[0]];
        host_record_decode(hosts.value, &h);
        slot->totals.queued += (int64_t)host_queued(&h);
        slot->totals.fetched += (int64_t)h.fetched;
        slot->totals.pages += (int64_t)h.pages;
        slot->totals.failed += (int64_t)h.failed;
        slot->totals.bytes += (int64_t)h.bytes;
        slot->totals.hosts += h.next_position > 0;
        slot->records += (int64_t)(host_queued(&h) + h.fetched + h.failed);
    }
    tally_rest(t, &(url_totals){0}, c->slots);
}

url_totals counts_shift(crawl_counts *c, host_id id, const url_record *was, const url_record *is)
{
    url_totals shift = {0};
    totals_count(&shift, was, -1);
    totals_count(&shift, is, 1);
#define SHIFT_TOTAL(name) c->state.totals.name += shift.name;
    URL_COUNTERS(SHIFT_TOTAL)
    c->state.finished &= shift.queued <= 0 && is->revisit_at != REVISIT_NOW;

    slot_counts *slot = &c->slots[host_slot(id)];
    slot->totals.queued += shift.queued;
    slot->totals.fetched += shift.fetched;
    slot->totals.pages += shift.pages;
    slot->totals.failed += shift.failed;
    slot->records += was->state == URL_UNKNOWN;
    return shift;
}

void counts_add_skip(crawl_counts *c, host_id id, skip_reason reason, int sign)
{
    c->state.totals.skipped[reason] += sign;
    c->slots[host_slot(id)].skipped[reason] += sign;
}

void counts_add_piled(crawl_counts *c, const pile_entry *e, int sign)
{
    pile_entry_count(e, sign, &c->state.totals, &c->slots[host_slot(url_key_host(&e->key))]);
}

void counts_add_host(crawl_counts *c, host_id id)
{
    c->state.hosts++;
    c->slots[host_slot(id)].totals.hosts++;
}

void counts_add_bytes(crawl_counts *c, host_id id, int64_t bytes)
{
    c->state.body_bytes += bytes;
    c->slots[host_slot(id)].totals.bytes += bytes;
}
