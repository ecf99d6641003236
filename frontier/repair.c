/* Mends what an audit found, always in one way: drop what is wrong, count again, and queue the URLs anew. */
#include "frontier/audit.h"

#include "frontier/core.h"
#include "frontier/tally.h"

static void forget_url(frontier *f, const url_key *key)
{
    span bytes;
    url_record r;
    if (txn_get(f->txn, TABLE_URLS, url_key_span(key), &bytes) && url_record_decode(bytes, &r)) {
        queue_key in_queue = queue_key_make(url_key_host(key), r.origin, r.place);
        skip_key in_skips = skip_key_make(r.origin, r.place);
        revisit_key in_revisits = revisit_key_make(key, r.revisit_at);
        txn_delete(f->txn, TABLE_REVISITS, revisit_key_span(&in_revisits));
        if (r.state == URL_QUEUED)
            txn_delete(f->txn, TABLE_QUEUE, queue_key_span(&in_queue));
        if (r.state == URL_SKIPPED)
            txn_delete(f->txn, TABLE_SKIPS, skip_key_span(&in_skips));
    }
    txn_delete(f->txn, TABLE_URLS, url_key_span(key));
    txn_delete(f->txn, TABLE_SEEDS, url_key_span(key));
}

/* The log keeps its numbers, so a damaged fetch becomes a note that says so. */
static void bury_fetch(frontier *f, uint64_t number, span url_text)
{
    fetch_record old;
    url u;
    url_record r;
    buf bytes = {0};
    bool is_readable = fetch_record_get(f->txn, number, &old);
    fetch_record_encode(&(fetch_record){.url = url_text,
                                        .previous = is_readable ? old.previous : 0,
                                        .failure = FAILURE_DAMAGED},
                        &bytes);
    buf body = {0};
    if (is_readable && fetch_keeps_body(&old) && !body_load(f->txn, f->coder, &old.sha256, old.size, &body))
        txn_delete(f->txn, TABLE_BODIES, sha256_span(&old.sha256));
    txn_put_numbered(f->txn, TABLE_LOG, number, buf_span(&bytes));
    if (url_view(url_text, &u)) {
        url_key key = url_key_of(&u);
        if (url_record_get(f->txn, &key, &r) && url_record_shown(&r) == number)
            forget_url(f, &key);
    }
    buf_free(&bytes);
    buf_free(&body);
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

static void remove_row(frontier *f, const finding *what)
{
    url_key key = url_key_from(what->key);
    if (what->table == TABLE_URLS)
        forget_url(f, &key);
    else if (what->table == TABLE_LOG)
        bury_fetch(f, wire_fixed_at(what->key, 0, 8), what->url);
    else if (what->table != TABLE_META)
        txn_delete(f->txn, what->table, what->key);
}

static void recount(frontier *f)
{
    f->state.totals = (url_totals){0};
    txn_clear(f->txn, TABLE_DUE);
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN("")); scan_next(f->txn, &hosts);) {
        host *h = host_find(f, wire_fixed_at(scan_key(&hosts), 0, 8));
        if (!h)
            break;
        tally_host(f->txn, h->node.key, &h->record, &f->state.totals);
        h->record.due = (due){0};
        host_touch(f, h);
        revisits_note_first(f, h);
        host_wake(f, h);
        hosts_flush(f);
        hosts_trim(f, 0);
    }
    tally_skips(f->txn, &f->state.totals);
}

static bool requeue(frontier *f, const finding *what)
{
    url u;
    url_record r;
    if (!url_view(what->url, &u))
        return false;
    url_key key = url_key_of(&u);
    if (ledger_find(f, &key, &r))
        return false;
    ledger_queue(f, &key, &r, &u, &(queue_entry){.discovery = what->discovery, .target = u.target});
    return true;
}

bool repair_store(store *s, span findings, uint64_t *requeued, error *err)
{
    frontier *f = frontier_open(s, NULL, moment_now(), err);
    if (!f)
        return false;
    for (wire in = {findings, false}; wire_more(&in);) {
        finding what = finding_decode(&in);
        remove_row(f, &what);
    }
    recount(f);
    for (wire in = {findings, false}; wire_more(&in);) {
        finding what = finding_decode(&in);
        *requeued += requeue(f, &what);
    }
    bool ok = frontier_commit(f, err);
    frontier_close(f);
    return ok;
}
