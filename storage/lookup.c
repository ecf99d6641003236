#include "storage/lookup.h"

#include "dedup/keys.h"

bool url_record_read(txn *t, const url_key *key, const url_record *r, const host_record *host, buf *text,
                     discovery *out)
{
    queue_entry queued;
    skip_entry skipped;
    fetch_record fetched;
    if (r->state == URL_QUEUED) {
        if (!host || r->origin >= host_origin_count(host) ||
            !queue_entry_get(t, queue_key_make(url_key_host(key), r->origin, r->position), &queued))
            return false;
        origin_add_text(host, r->origin, text);
        buf_add(text, queued.target);
        *out = queued.discovery;
    } else if (r->state == URL_SKIPPED && skip_entry_get(t, r, &skipped)) {
        buf_add(text, skipped.url);
        *out = skipped.discovery;
    } else if (fetch_record_get(t, r->latest, &fetched)) {
        buf_add(text, fetched.url);
        *out = fetched.discovery;
    } else {
        return false;
    }
    out->flags = r->flags;
    out->depth = r->depth;
    return true;
}

bool url_record_find(txn *t, span url_text, url_record *out)
{
    url u;
    *out = (url_record){0};
    if (!url_view(url_text, &u))
        return false;
    url_key key = url_key_of(&u);
    return url_record_get(t, &key, out);
}

scan queue_scan(host_id host, uint32_t origin, uint64_t position)
{
    queue_key from = queue_key_make(host, origin, position);
    return scan_from(TABLE_QUEUE, queue_key_span(&from), QUEUE_ORIGIN_PREFIX);
}

scan revisits_scan(host_id host)
{
    char prefix[sizeof host];
    wire_set_fixed(prefix, host, sizeof prefix);
    return scan_prefix(TABLE_REVISITS, (span){prefix, sizeof prefix});
}

bool url_record_follow_redirects(txn *t, buf *text, url_record *record)
{
    fetch_record fetch;
    for (int hops = 0; hops <= MOST_REDIRECTS + 1; hops++) {
        if (!fetch_record_get(t, record->current, &fetch) || !fetch.location.len)
            return true;
        buf_set(text, fetch.location);
        url_record_find(t, fetch.location, record);
    }
    return false;
}

bool fetch_after_redirects(txn *t, buf *text, fetch_record *out)
{
    url_record record;
    return url_record_find(t, buf_span(text), &record) && url_record_follow_redirects(t, text, &record) &&
           fetch_record_get(t, record.current, out);
}
