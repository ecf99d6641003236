#include "storage/piles.h"

void pile_entry_encode(const pile_entry *e, buf *out)
{
    buf_add(out, url_key_span(&e->key));
    wire_put(out, e->is_new);
    wire_put_span(out, span_of(skip_name(e->skipped)));
    discovery_encode(&e->discovery, out);
    wire_put(out, (uint64_t)e->modified);
    wire_put_span(out, e->url);
}

bool pile_entry_next(wire *row, pile_entry *out)
{
    if (!wire_more(row))
        return false;
    out->key = url_key_from(wire_get_raw(row, URL_KEY_SIZE));
    out->is_new = wire_get(row);
    out->skipped = skip_by_name(wire_get_span(row));
    out->discovery = discovery_decode(row);
    out->modified = wire_get_int(row);
    out->url = wire_get_span(row);
    return !row->bad;
}

void pile_entry_count(const pile_entry *e, int sign, url_totals *totals, slot_counts *slot)
{
    slot->piled += sign;
    if (e->is_new) {
        *(e->skipped ? &totals->skipped[e->skipped] : &totals->queued) += sign;
        *(e->skipped ? &slot->skipped[e->skipped] : &slot->totals.queued) += sign;
    }
}

bool pile_find(txn *t, const url_key *key, pile_entry *out)
{
    for (scan rows = scan_slot(TABLE_PILES, host_slot(url_key_host(key))); scan_next(t, &rows);)
        for (wire in = {rows.value, false}; pile_entry_next(&in, out);)
            if (url_key_equal(&out->key, key))
                return true;
    return false;
}
