#include "frontier/tally.h"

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
            record->next_place = MAX(record->next_place, r.place + 1);
        }
    }
    record->pages = (uint64_t)(totals->pages - before.pages);
    record->fetched = (uint64_t)(totals->fetched - before.fetched);
    record->failed = (uint64_t)(totals->failed - before.failed);
}

void tally_skips(txn *t, url_totals *totals)
{
    skip_entry entry;
    for (scan skips = scan_prefix(TABLE_SKIPS, SPAN("")); scan_next(t, &skips);)
        if (skip_entry_decode(skips.value, &entry))
            totals->skipped[entry.reason]++;
}
