#include "maintenance/repair.h"

#include "dedup/keys.h"
#include "frontier/frontier.h"
#include "storage/bodies.h"

static void forget_url(txn *t, const url_key *key)
{
    span bytes;
    url_record r;
    if (txn_get(t, TABLE_URLS, url_key_span(key), &bytes) && url_record_decode(bytes, &r)) {
        queue_key in_queue = queue_key_make(url_key_host(key), r.origin, r.position);
        skip_key in_skips = skip_key_make(r.origin, r.position);
        revisit_key in_revisits = revisit_key_make(key, r.revisit_at);
        txn_delete(t, TABLE_REVISITS, revisit_key_span(&in_revisits));
        if (r.state == URL_QUEUED)
            txn_delete(t, TABLE_QUEUE, queue_key_span(&in_queue));
        if (r.state == URL_SKIPPED)
            txn_delete(t, TABLE_SKIPS, skip_key_span(&in_skips));
    }
    txn_delete(t, TABLE_URLS, url_key_span(key));
    txn_delete(t, TABLE_SEEDS, url_key_span(key));
}

/* The log keeps its numbers, so a damaged fetch becomes a note that says so. */
static void bury_fetch(txn *t, uint64_t number, span url_text)
{
    fetch_record old;
    url u;
    url_record r;
    buf bytes = {0};
    bool is_readable = fetch_record_get(t, number, &old);
    fetch_record_encode(&(fetch_record){.url = url_text,
                                        .previous = is_readable ? old.previous : 0,
                                        .failure = FAILURE_DAMAGED},
                        &bytes);
    coder *c = coder_new();
    body_ref bodies[2];
    for (size_t i = is_readable ? fetch_kept_bodies(&old, bodies) : 0; i--;)
        if (!body_is_sound(t, c, bodies[i]))
            txn_delete(t, TABLE_BODIES, sha256_span(&bodies[i].sha256));
    txn_put_numbered(t, TABLE_LOG, number, buf_span(&bytes));
    if (url_view(url_text, &u)) {
        url_key key = url_key_of(&u);
        if (url_record_get(t, &key, &r) && url_record_shown(&r) == number)
            forget_url(t, &key);
    }
    buf_free(&bytes);
    coder_free(c);
}

void finding_encode(const finding *what, buf *out)
{
    wire_put_span(out, what->url);
    discovery_encode(&what->discovery, out);
    wire_put(out, what->table);
    wire_put_span(out, what->key);
}

static finding finding_decode(wire *in)
{
    finding what = {.url = wire_get_span(in)};
    what.discovery = discovery_decode(in);
    what.table = (table)wire_get(in);
    what.key = wire_get_span(in);
    return what;
}

static void remove_row(txn *t, const finding *what)
{
    url_key key = url_key_from(what->key);
    if (what->table == TABLE_URLS)
        forget_url(t, &key);
    else if (what->table == TABLE_LOG)
        bury_fetch(t, wire_fixed_at(what->key, 0, 8), what->url);
    else if (what->table != TABLE_META)
        txn_delete(t, what->table, what->key);
}

bool repair_store(store *s, span findings, uint64_t *requeued, error *err)
{
    frontier *f = frontier_open(s, NULL, moment_now(), err);
    if (!f)
        return false;
    for (wire in = {findings, false}; wire_more(&in);) {
        finding what = finding_decode(&in);
        remove_row(frontier_txn(f), &what);
    }
    frontier_recount(f);
    for (wire in = {findings, false}; wire_more(&in);) {
        finding what = finding_decode(&in);
        offer o = {.discovery = what.discovery};
        *requeued += url_view(what.url, &o.url) && frontier_restore(f, &o);
    }
    bool ok = frontier_commit(f, err);
    frontier_close(f);
    return ok;
}
