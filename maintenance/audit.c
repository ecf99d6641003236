#include "maintenance/audit.h"

#include "dedup/keys.h"
#include "storage/bodies.h"
#include "storage/piles.h"
#include "storage/tally.h"

/* Each row is checked within one transaction, but a long one would make a running crawl's file grow. */
#define ROWS_A_TRANSACTION 500

typedef struct {
    txn *txn;
    scan rows;
    audit_listener listener;
    audit_totals *totals;
    coder *coder;
    buf url;
} auditor;

static void report(auditor *a, const char *text, span url_text, const discovery *l)
{
    a->totals->findings++;
    a->listener.found(a->listener.context,
                      &(finding){text, url_text, l ? *l : (discovery){0}, a->rows.which, scan_key(&a->rows)});
}

/* Puts the URL of an entry of the queue in a->url. */
static bool read_queued(auditor *a, span key, span value, queue_entry *entry)
{
    host_id id;
    uint32_t origin;
    uint64_t position;
    span bytes;
    host_record record;
    queue_key_split(key, &id, &origin, &position);
    a->url.len = 0;
    if (!queue_entry_decode(value, entry) || !txn_get_numbered(a->txn, TABLE_HOSTS, id, &bytes) ||
        !host_record_decode(bytes, &record))
        return false;
    if (origin < host_origin_count(&record)) {
        origin_add_text(&record, origin, &a->url);
        buf_add(&a->url, entry->target);
    }
    host_record_free(&record);
    return a->url.len;
}

static bool find_record(auditor *a, span url_text, url_record *r)
{
    url u;
    span bytes;
    if (!url_view(url_text, &u))
        return false;
    url_key key = url_key_of(&u);
    return txn_get(a->txn, TABLE_URLS, url_key_span(&key), &bytes) && url_record_decode(bytes, r);
}

static bool entry_is_sound(auditor *a, const url_key *key, const url_record *r)
{
    span bytes;
    revisit_key in_revisits = revisit_key_make(key, r->revisit_at);
    if (r->revisit_at && !txn_get(a->txn, TABLE_REVISITS, revisit_key_span(&in_revisits), NULL))
        return false;
    queue_key in_queue = queue_key_make(url_key_host(key), r->origin, r->position);
    skip_key in_skips = skip_key_make(r->origin, r->position);
    queue_entry queued;
    skip_entry skipped;
    if (r->state == URL_QUEUED)
        return txn_get(a->txn, TABLE_QUEUE, queue_key_span(&in_queue), &bytes) &&
               read_queued(a, queue_key_span(&in_queue), bytes, &queued) &&
               url_has_key(buf_span(&a->url), key);
    if (r->state == URL_SKIPPED)
        return txn_get(a->txn, TABLE_SKIPS, skip_key_span(&in_skips), &bytes) &&
               skip_entry_decode(bytes, &skipped) &&
               (skipped.reason == SKIP_LENGTH || url_has_key(skipped.url, key));
    return r->state == URL_ELSEWHERE || (r->state == URL_FETCHED ? r->current : r->latest);
}

/* A damaged record's URL is often whole, and its key can prove that. */
static bool fetch_is_sound(auditor *a, const url_key *key, uint64_t number, span *url_text)
{
    span bytes;
    fetch_record record;
    txn_get_numbered(a->txn, TABLE_LOG, number, &bytes);
    span first = wire_get_span(&(wire){bytes, false});
    if (url_has_key(first, key))
        *url_text = first;
    return !number || (url_text->len && fetch_record_decode(bytes, &record));
}

/* A revisit needs it. */
static bool has_origin(auditor *a, const url_key *key, span url_text)
{
    span bytes;
    url u;
    host_record h = {0};
    bool has = url_view(url_text, &u) && txn_get_numbered(a->txn, TABLE_HOSTS, url_key_host(key), &bytes) &&
               host_record_decode(bytes, &h) && origin_of_url(&h, &u) != NO_ORIGIN;
    host_record_free(&h);
    return has;
}

static void check_url(auditor *a)
{
    url_key key = url_key_from(scan_key(&a->rows));
    url_record r;
    span text = {0};
    a->totals->urls++;
    if (!url_record_decode(a->rows.value, &r))
        report(a, "the record of a URL is damaged", text, NULL);
    else if (!fetch_is_sound(a, &key, r.latest, &text) || !fetch_is_sound(a, &key, r.current, &text))
        report(a, "the fetch that a URL's record names is damaged or missing", text,
               &(discovery){r.flags, r.depth});
    else if (!entry_is_sound(a, &key, &r))
        report(a, "a URL's entry in the queue or among the skips is damaged or missing", text,
               &(discovery){r.flags, r.depth});
    else if (url_is_concluded(&r) && !has_origin(a, &key, text))
        report(a, "the record of its host is damaged or missing", text, &(discovery){r.flags, r.depth});
    else if (url_is_pageless_seed(&r) && !txn_get(a->txn, TABLE_SEEDS, url_key_span(&key), NULL))
        report(a, "a seed that gave no page is not listed as such", text, &(discovery){r.flags, r.depth});
}

static void check_queued(auditor *a)
{
    queue_entry entry;
    url_record r;
    if (!read_queued(a, scan_key(&a->rows), a->rows.value, &entry)) {
        report(a, "an entry of the queue is damaged", SPAN(""), NULL);
        return;
    }
    bool is_known = find_record(a, buf_span(&a->url), &r);
    queue_key named = queue_key_make(wire_fixed_at(scan_key(&a->rows), 0, 8), is_known ? r.origin : 0,
                                     is_known ? r.position : 0);
    if (!is_known || r.state != URL_QUEUED || !span_equal(queue_key_span(&named), scan_key(&a->rows)))
        report(a, "it is in the queue, but its record does not say so", buf_span(&a->url), &entry.discovery);
}

static void check_skipped(auditor *a)
{
    skip_entry entry;
    url_record r;
    if (!skip_entry_decode(a->rows.value, &entry))
        report(a, "an entry among the skips is damaged", SPAN(""), NULL);
    else if (entry.reason != SKIP_LENGTH &&
             (!find_record(a, entry.url, &r) || r.state != URL_SKIPPED ||
              r.position != wire_fixed_at(scan_key(&a->rows), SKIP_DOMAIN_PREFIX, 8)))
        report(a, "it is among the skips, but its record does not say so", entry.url, &entry.discovery);
}

static void check_pile(auditor *a)
{
    pile_entry entry;
    wire in = {a->rows.value, false};
    while (pile_entry_next(&in, &entry))
        in.bad = !url_has_key(entry.url, &entry.key);
    if (!in.bad)
        return;
    report(a, "a row of links that wait to be queued is damaged", SPAN(""), NULL);
    for (in = (wire){a->rows.value, false}; pile_entry_next(&in, &entry);)
        if (url_has_key(entry.url, &entry.key))
            report(a, "it lies in that row", entry.url, &entry.discovery);
}

static bool has_sound_bodies(auditor *a, const fetch_record *r)
{
    body_ref bodies[2];
    for (size_t i = fetch_kept_bodies(r, bodies); i--;)
        if (!body_is_sound(a->txn, a->coder, bodies[i]))
            return false;
    return true;
}

static void check_fetch(auditor *a)
{
    fetch_record record;
    url_record r;
    a->totals->fetches++;
    if (!fetch_record_decode(a->rows.value, &record))
        report(a, "a record in the log of fetches is damaged", SPAN(""), NULL);
    else if (record.failure != FAILURE_DAMAGED && !find_record(a, record.url, &r))
        report(a, "it was fetched, but has no record", record.url, &record.discovery);
    else if (!has_sound_bodies(a, &record))
        report(a, "its body does not match its checksum", record.url, &record.discovery);
    a->totals->body_bytes += record.size;
}

static void check_revisit(auditor *a)
{
    url_key key;
    int64_t time = revisit_key_split(scan_key(&a->rows), &key);
    span bytes;
    url_record r;
    if (!txn_get(a->txn, TABLE_URLS, url_key_span(&key), &bytes) || !url_record_decode(bytes, &r) ||
        r.revisit_at != time)
        report(a, "a revisit is listed, but its URL's record does not say so", SPAN(""), NULL);
}

static void check_due(auditor *a)
{
    host_id id;
    due row = due_key_split(scan_key(&a->rows), &id);
    span bytes;
    host_record record = {0};
    if (!txn_get_numbered(a->txn, TABLE_HOSTS, id, &bytes) || !host_record_decode(bytes, &record) ||
        record.due.time != row.time || record.due.lane != row.lane)
        report(a, "a host is listed as due, but its record does not say so", SPAN(""), NULL);
    host_record_free(&record);
}

static void check_robots(auditor *a)
{
    if (!robots_row_is_sound(a->txn, scan_key(&a->rows), a->rows.value))
        report(a, "a robots.txt does not match its checksum", SPAN(""), NULL);
}

bool meta_row_is_sound(span name, span value)
{
    json_t *json = span_among(name, "settings state alerts suspects live cluster forgotten")
                       ? json_read(value)
                       : json_null();
    json_decref(json);
    return json;
}

static void check_meta(auditor *a)
{
    if (!meta_row_is_sound(scan_key(&a->rows), a->rows.value))
        report(a, "it is damaged", SPAN(""), NULL);
}

static void check_json(auditor *a)
{
    json_t *json = json_read(a->rows.value);
    if (!json)
        report(a, "it is damaged", SPAN(""), NULL);
    json_decref(json);
}

static void check_host(auditor *a, url_totals *totals)
{
    host_id id = wire_fixed_at(scan_key(&a->rows), 0, 8);
    host_record stored, counted;
    if (!host_record_decode(a->rows.value, &stored)) { /* Its URLs are then found wanting too. */
        report(a, "the record of a host is damaged", SPAN(""), NULL);
        return;
    }
    host_record_decode(a->rows.value, &counted);
    tally_host(a->txn, id, &counted, totals);
    bool agrees = stored.pages == counted.pages && stored.fetched == counted.fetched &&
                  stored.failed == counted.failed && stored.next_position == counted.next_position;
    for (uint32_t i = 0; i < host_origin_count(&stored); i++)
        agrees &= host_origin(&stored, i)->queued == host_origin(&counted, i)->queued;
    due_key key = due_key_make(stored.due, id);
    error text;
    error_set(&text,
              agrees ? "%s has a queue, but is not listed as due"
                     : "the counts of %s are not those of its URLs",
              stored.name);
    if (!agrees || (host_queued(&counted) && !txn_get(a->txn, TABLE_DUE, due_key_span(&key), NULL))) {
        a->totals->findings++;
        a->listener.found(a->listener.context, &(finding){.text = text.text, .table = TABLE_META});
    }
    host_record_free(&stored);
    host_record_free(&counted);
}

/* Counts can only be compared within one snapshot. */
static bool check_counts(auditor *a, store *s, error *err)
{
    a->txn = txn_read(s);
    crawl_state state;
    url_totals totals = {0};
    state_get(a->txn, &state);
    for (a->rows = scan_prefix(TABLE_HOSTS, SPAN("")); scan_next(a->txn, &a->rows);)
        check_host(a, &totals);
    tally_rest(a->txn, &totals, NULL);
    a->rows = scan_prefix(TABLE_META, SPAN(""));
    if (memcmp(&totals, &state.totals, sizeof totals) != 0)
        report(a, "the crawl's totals are not those of its URLs", SPAN(""), NULL);
    return txn_commit(a->txn, err);
}

static bool check_table(auditor *a, store *s, table which, void (*check)(auditor *), error *err)
{
    a->rows = scan_prefix(which, SPAN(""));
    for (bool more = true; more;) {
        a->txn = txn_read(s);
        for (int i = 0; i < ROWS_A_TRANSACTION && (more = scan_next(a->txn, &a->rows)); i++)
            if (check)
                check(a);
        if (!txn_commit(a->txn, err))
            return false;
    }
    return true;
}

bool audit_store(store *s, const audit_listener *listener, audit_totals *totals, error *err)
{
    /* The other tables are only read, which checks their pages. */
    static void (*const checks[TABLE_COUNT])(auditor *) = {
        [TABLE_META] = check_meta,     [TABLE_DUE] = check_due,     [TABLE_ROBOTS] = check_robots,
        [TABLE_QUEUE] = check_queued,  [TABLE_URLS] = check_url,    [TABLE_REVISITS] = check_revisit,
        [TABLE_SKIPS] = check_skipped, [TABLE_ALERTS] = check_json, [TABLE_LOG] = check_fetch,
        [TABLE_PILES] = check_pile};
    *totals = (audit_totals){0};
    auditor a = {.listener = *listener, .totals = totals, .coder = coder_new()};
    bool ok = store_check_free_pages(s, err);
    for (table which = 0; ok && which < TABLE_COUNT; which++)
        ok = check_table(&a, s, which, checks[which], err);
    ok = ok && check_counts(&a, s, err);
    coder_free(a.coder);
    buf_free(&a.url);
    return ok;
}
