#include "storage/tally.h"

#include "dedup/keys.h"
#include "storage/piles.h"

void tally_host(txn *t, host_id id, host_record *record, url_totals *totals)
{
    char prefix[sizeof id];
    wire_set_fixed(prefix, id, sizeof prefix);
    url_totals before = *totals;
    BUF_EACH (record->origins, origin_record, origin)
        origin->queued = 0;
    for (scan urls = scan_prefix(TABLE_URLS, (span){prefix, sizeof prefix}); scan_next(t, &urls);) {
        url_record r;
        if (!url_record_decode(urls.value, &r))
            continue;
        totals_count(totals, &r, 1);
        if (r.state == URL_QUEUED && r.origin < host_origin_count(record)) {
            host_origin(record, r.origin)->queued++;
            record->next_position = MAX(record->next_position, r.position + 1);
        }
    }
    record->pages = (uint64_t)(totals->pages - before.pages);
    record->fetched = (uint64_t)(totals->fetched - before.fetched);
    record->failed = (uint64_t)(totals->failed - before.failed);
}

void tally_rest(txn *t, url_totals *totals, slot_counts *slots)
{
    skip_entry skipped;
    url u;
    for (scan skips = scan_prefix(TABLE_SKIPS, SPAN("")); scan_next(t, &skips);) {
        if (!skip_entry_decode(skips.value, &skipped))
            continue;
        totals->skipped[skipped.reason]++;
        slot_counts *slot = slots && url_view(skipped.url, &u) ? &slots[host_slot(host_id_of(u.host))] : NULL;
        if (slot) {
            slot->skipped[skipped.reason]++;
            slot->records++;
        }
    }
    pile_entry piled;
    for (scan rows = scan_prefix(TABLE_PILES, SPAN("")); scan_next(t, &rows);)
        for (wire in = {rows.value, false}; pile_entry_next(&in, &piled);)
            pile_entry_count(&piled, 1, totals,
                             slots ? &slots[(unsigned char)rows.key[0]] : &(slot_counts){0});
}
