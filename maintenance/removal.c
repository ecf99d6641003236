#include "maintenance/removal.h"

#include "dedup/keys.h"
#include "storage/bodies.h"

/* The log keeps its numbers, so a damaged fetch becomes a note that says so. */
static void put_gravestone(txn *t, uint64_t number, fetch_record *note)
{
    buf bytes = {0};
    note->failure = FAILURE_DAMAGED;
    fetch_record_encode(note, &bytes);
    txn_put_numbered(t, TABLE_LOG, number, buf_span(&bytes));
    buf_free(&bytes);
}

static void forget_url(txn *t, const url_key *key)
{
    span bytes;
    url_record r;
    if (txn_get(t, TABLE_URLS, url_key_span(key), &bytes) && url_record_decode(bytes, &r)) {
        queue_key in_queue = queue_key_make(url_key_host(key), r.origin, r.position);
        skip_key in_skips = skip_key_make(r.origin, r.position);
        revisit_key in_revisits = revisit_key_make(key, r.revisit_at);
        if (r.latest > txn_last_number(t, TABLE_LOG)) /* Cursors up to that may have been given out. */
            put_gravestone(t, r.latest, &(fetch_record){0});
        txn_delete(t, TABLE_REVISITS, revisit_key_span(&in_revisits));
        if (r.state == URL_QUEUED)
            txn_delete(t, TABLE_QUEUE, queue_key_span(&in_queue));
        if (r.state == URL_SKIPPED)
            txn_delete(t, TABLE_SKIPS, skip_key_span(&in_skips));
    }
    txn_delete(t, TABLE_URLS, url_key_span(key));
    txn_delete(t, TABLE_SEEDS, url_key_span(key));
}

/* Its older versions stay. */
static void drop_version(txn *t, const url_key *key, url_record r)
{
    r.current = 0;
    r.holds = HOLDS_NOTHING;
    r.state = r.state == URL_FETCHED ? URL_FAILED : r.state;
    if (r.flags & FOUND_AS_PART)
        forget_url(t, key);
    else
        url_record_put(t, key, &r);
}

static void bury_fetch(txn *t, uint64_t number, span url_text)
{
    fetch_record old;
    url u;
    url_record r;
    bool is_readable = fetch_record_get(t, number, &old);
    coder *c = coder_new();
    body_ref bodies[2];
    for (size_t i = is_readable ? fetch_kept_bodies(&old, bodies) : 0; i--;)
        if (!body_is_sound(t, c, bodies[i]))
            txn_delete(t, TABLE_BODIES, sha256_span(&bodies[i].sha256));
    put_gravestone(t, number, &(fetch_record){.url = url_text, .previous = is_readable ? old.previous : 0});
    if (url_view(url_text, &u)) {
        url_key key = url_key_of(&u);
        if (url_record_get(t, &key, &r) && url_record_shown(&r) == number)
            drop_version(t, &key, r);
    }
    coder_free(c);
}

void finding_encode(const finding *what, buf *out)
{
    wire_put_span(out, what->url);
    discovery_encode(&what->discovery, out);
    wire_put(out, what->table);
    wire_put_span(out, what->key);
}

finding finding_decode(wire *in)
{
    finding what = {.url = wire_get_span(in)};
    what.discovery = discovery_decode(in);
    what.table = (table)wire_get(in);
    what.key = wire_get_span(in);
    return what;
}

void remove_row(txn *t, const finding *what)
{
    url_key key = url_key_from(what->key);
    if (what->table == TABLE_URLS)
        forget_url(t, &key);
    else if (what->table == TABLE_LOG)
        bury_fetch(t, wire_fixed_at(what->key, 0, 8), what->url);
    else if (what->table != TABLE_META)
        txn_delete(t, what->table, what->key);
}
