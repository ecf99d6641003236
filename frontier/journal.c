#include "frontier/journal.h"

#include "base/headers.h"

/* A message may have 1 MiB. */
#define MOST_ANSWERED_BYTES (600 * KIB)

static buf *begin(frontier *f, record_kind kind)
{
    if (!f->cluster.member.cluster_id || f->cluster.is_replaying)
        return NULL;
    f->cluster.record.len = 0;
    wire_put(&f->cluster.record, kind);
    return &f->cluster.record;
}

static void end(frontier *f, unsigned slot, entry_timing timing)
{
    outbox_entry_put(&f->cluster.outbox, slot, timing, buf_span(&f->cluster.record));
}

/* Numbers in our log mean nothing to another node. For a seed's redirect it needs the seed, to tell
 * whether the chain has left its domain. */
static discovery portable(frontier *f, discovery l)
{
    cluster_part *c = &f->cluster;
    if (l.flags & FOUND_MOVED) {
        l.via_url = chain_start(f, &l);
    } else if (l.via) {
        if (l.via != c->source_number)
            buf_set(&c->source, discovery_source(f->txn, &l));
        c->source_number = l.via;
        l.via_url = buf_span(&c->source);
    }
    l.via = 0;
    return l;
}

void journal_offer(frontier *f, const url *u, const discovery *l, uint32_t visit)
{
    buf *out = begin(f, RECORD_OFFER);
    if (!out)
        return;
    host_id id = named_host(f, u->host);
    const host *h = l->flags & FOUND_AS_SEED ? host_find(f, id) : NULL;
    discovery sent = portable(f, *l);
    wire_put(out, visit);
    wire_put(out, h ? (uint64_t)h->record.priority : 0);
    discovery_encode(&sent, out);
    wire_put_span(out, u->text);
    /* A page is done only once its links are safe. Those in its own slot travel in its own message. */
    end(f, host_slot(id), host_slot(id) == f->cluster.page_slot ? ENTRY_USUAL : ENTRY_EARLY);
}

void journal_done(frontier *f, const url_key *key, const url_record *r, uint64_t number)
{
    buf *out = begin(f, RECORD_DONE), validators = {0};
    fetch_record fetch;
    if (!out || !fetch_record_get(f->txn, number, &fetch))
        return;
    for (span rest = fetch.response, name, value; headers_next(&rest, &name, &value);)
        if (span_among(name, "etag last-modified content-type x-robots-tag"))
            buf_printf(&validators, "%.*s: %.*s\r\n", SPAN_ARG(name), SPAN_ARG(span_first(value, KIB)));
    fetch.discovery.flags = r->flags;
    fetch.discovery.depth = r->depth;
    fetch.discovery = portable(f, fetch.discovery);
    fetch.visit = r->visit;
    fetch.address = fetch.marks & MARK_ELSEWHERE ? fetch.address : span_of(f->cluster.member.node);
    fetch.marks = MARK_ELSEWHERE;
    fetch.response = span_first(buf_span(&validators), 8 * KIB);
    fetch.location = span_first(fetch.location, 2 * (size_t)URL_MOST_BYTES);
    fetch.request = fetch.protocol = fetch.detail = SPAN("");
    fetch.previous = fetch.duplicate_of = 0;
    fetch.change = CHANGE_NONE;
    wire_put(out, (uint64_t)r->steadiness);
    wire_put(out, (uint64_t)MAX(r->checked_at + (f->state.wall_time - f->now) / SECOND, 0));
    fetch_record_encode(&fetch, out);
    end(f, host_slot(url_key_host(key)), ENTRY_USUAL);
    buf_free(&validators);
}

void journal_skip(frontier *f, const url_key *key, const skip_entry *entry, uint32_t visit)
{
    buf *out = begin(f, RECORD_SKIP);
    if (!out)
        return;
    discovery sent = portable(f, entry->discovery);
    wire_put(out, visit);
    wire_put_span(out, span_of(skip_name(entry->reason)));
    wire_put_span(out, entry->detail);
    discovery_encode(&sent, out);
    wire_put_span(out, entry->url);
    end(f, host_slot(url_key_host(key)), ENTRY_USUAL);
}

void journal_revisit(frontier *f, const url_key *key, uint32_t visit)
{
    buf *out = begin(f, RECORD_REVISIT);
    if (!out)
        return;
    wire_put(out, visit);
    buf_add(out, url_key_span(key));
    end(f, host_slot(url_key_host(key)), ENTRY_USUAL);
}

void journal_host(frontier *f, const host *h)
{
    buf *out = begin(f, RECORD_HOST);
    if (!out)
        return;
    pace p = h->record.pace;
    p.last_end = 0;
    p.hold_until -= f->now;
    wire_put(out, (uint64_t)f->state.wall_time);
    pace_encode(&p, out);
    wire_put_span(out, span_of(h->record.name));
    end(f, host_slot(h->node.key), ENTRY_EARLY);
    f->cluster.urgent_row = f->cluster.last_row + 1;
}

void journal_ask(frontier *f, span asking_origin, const job *errand)
{
    buf *out = begin(f, RECORD_ASK);
    if (!out)
        return;
    wire_put(out, errand->discovery.hops);
    wire_put_span(out, asking_origin);
    wire_put_span(out, errand->url.text);
    end(f, host_slot(named_host(f, errand->url.host)), ENTRY_ONCE);
}

void journal_answer(frontier *f, const job *errand)
{
    buf *out = begin(f, RECORD_ANSWER);
    if (!out)
        return;
    span file = buf_span(&errand->body);
    if (file.len > MOST_ANSWERED_BYTES)
        file.len = MOST_ANSWERED_BYTES - span_after_last(span_first(file, MOST_ANSWERED_BYTES), '\n').len;
    wire_put(out, errand->discovery.hops);
    wire_put_span(out, buf_span(&errand->asker));
    wire_put(out, (uint64_t)errand->record.status);
    wire_put_span(out, span_of(failure_name(errand->record.failure)));
    wire_put_span(out, span_first(errand->record.location, 2 * (size_t)URL_MOST_BYTES));
    wire_put_span(out, file);
    end(f, host_slot(errand->for_host), ENTRY_ONCE);
}

void journal_root(frontier *f, span key, uint32_t domain)
{
    buf *out = begin(f, RECORD_ROOT);
    if (!out)
        return;
    wire_put_span(out, key);
    wire_put(out, domain);
    end(f, COMMON_SLOT, ENTRY_EARLY);
}

void journal_purge(frontier *f, unsigned slot, uint64_t up_to)
{
    if (!begin(f, RECORD_SNAPSHOT))
        return;
    end(f, slot, ENTRY_USUAL);
    f->cluster.record.len = 0;
    wire_put(&f->cluster.record, up_to);
    end(f, slot, ENTRY_PURGE);
}

static void encode_order(const json_t *order, buf *record)
{
    record->len = 0;
    wire_put(record, RECORD_ORDER);
    json_write(order, record);
}

void frontier_broadcast(frontier *f, const json_t *order)
{
    encode_order(order, &f->cluster.record);
    end(f, COMMON_SLOT, ENTRY_ONCE);
    f->cluster.urgent_row = f->cluster.last_row + 1;
}

void journal_record_order(buf *records, const json_t *order)
{
    buf record = {0};
    encode_order(order, &record);
    wire_put_span(records, buf_span(&record));
    buf_free(&record);
}

void journal_record_seed(buf *records, const offer *seed)
{
    buf record = {0};
    wire_put(&record, RECORD_SEED);
    wire_put(&record, (uint64_t)seed->priority);
    wire_put(&record, seed->discovery.flags);
    wire_put_span(&record, seed->url.text);
    wire_put_span(records, buf_span(&record));
    buf_free(&record);
}
