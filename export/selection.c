#include "export/selection.h"

#include "dedup/keys.h"
#include "export/redirects.h"
#include "storage/bodies.h"
#include "storage/hosts.h"
#include "storage/lookup.h"
#include "storage/piles.h"

/* A batch is what one thread works on at a time, decoded and parsed. */
#define BATCH_DECODED_BYTES (512 * KIB)
#define BATCH_ROWS_LOOKED_AT 1000
/* The largest body that is held, as a part of --memory: for a format that only copies it, and for one that
 * reads it. */
#define SHARE_TO_COPY 32
#define SHARE_TO_READ 8

typedef struct {
    txn *txn;
    const selection *which;
    settings *settings;
    uint64_t last; /* In the log, when the export began. */
    buf *batch;
    size_t decoded_bytes;
    site_book *sites;
    slot_set own;
    body_record large; /* What is yet to be sent of the last entry's body. */
    buf text, stored, trouble;
} reader;

/* Whether the fetch stood for its URL when the export began. */
static bool is_shown(reader *r, uint64_t number, span url_text)
{
    url_record record;
    fetch_record later;
    if (!url_record_find(r->txn, url_text, &record))
        return false;
    uint64_t shown = url_record_shown(&record);
    if (shown <= r->last)
        return shown == number;
    while (shown > r->last && fetch_record_get(r->txn, shown, &later))
        shown = later.previous;
    uint64_t good = fetch_last_success(r->txn, shown, &later);
    return (good ? good : shown) == number;
}

static void attach_original(reader *r, entry *e)
{
    fetch_record original;
    body_record body;
    /* The original may have been fetched again since, with the same body. */
    body_ref content = fetch_content(&e->record);
    uint64_t number = body_record_get(r->txn, &content.sha256, &body) && body.first_page <= r->last
                          ? body.first_page
                          : e->record.duplicate_of;
    bool found = fetch_record_get(r->txn, number, &original) && original.failure != FAILURE_DAMAGED;
    e->original = found ? original.url : SPAN("");
    e->original_at = original.fetched_at;
    e->original_is_absent = !found || (original.marks & MARK_DROPPED && !(e->record.marks & MARK_DROPPED)) ||
                            !query_takes_fetch(r->which->query, &original) ||
                            !is_shown(r, number, original.url);
}

static bool is_wanted_asset(const selection *which, const fetch_record *f)
{
    return which->assets && (f->discovery.flags & FOUND_AS_ASSET) && status_is_success(f->status) &&
           !f->failure;
}

/* Only the fetch of a page notes a change. Any other is in the log because it showed something new. */
static bool is_news(const selection *which, const fetch_record *f)
{
    return f->change || which->everything || is_wanted_asset(which, f);
}

static bool is_in_feed(reader *r, const entry *e)
{
    const query *q = r->which->query;
    const fetch_record *record = &e->record;
    fetch_record earlier;
    if (e->cursor <= (uint64_t)q->since) /* A folder may lack a duplicate, whose original has gone since. */
        return record->duplicate_of && query_takes_fetch(q, record) && is_shown(r, e->cursor, record->url);
    if (record->change == CHANGE_GONE && (q->statuses || q->types) &&
        fetch_last_success(r->txn, record->previous, &earlier)) {
        earlier.fetched_at = record->fetched_at;
        return query_takes_fetch(q, record) || query_takes_fetch(q, &earlier);
    }
    return is_news(r->which, record) && query_takes_fetch(q, record);
}

static bool is_taken(reader *r, const entry *e)
{
    const query *q = r->which->query;
    const fetch_record *record = &e->record;
    if ((record->marks & MARK_ELSEWHERE) || record->failure == FAILURE_DAMAGED)
        return false;
    if (r->which->previews)
        return query_takes_url(q, record->url) && is_shown(r, e->cursor, record->url);
    if (q->is_feed)
        return is_in_feed(r, e);
    /* A filter on status or type asks for more than pages by itself. */
    bool is_of_kind = r->which->everything || fetch_is_page(record) || is_wanted_asset(r->which, record) ||
                      json_array_size(q->statuses) ||
                      (json_array_size(q->types) && status_is_success(record->status) && !record->failure);
    if (!is_of_kind)
        return false;
    bool is_version = q->all_versions && is_news(r->which, record);
    return query_takes_fetch(q, record) &&
           (is_version || (!q->all_versions && is_shown(r, e->cursor, record->url)));
}

static bool read_stored(reader *r, entry *e, const body_record *body)
{
    body_record rendered;
    r->stored.len = 0;
    bool ok = body_read_stored(r->txn, body, &r->stored) &&
              (!e->record.rendered.size || (body_record_get(r->txn, &e->record.rendered.sha256, &rendered) &&
                                            body_read_stored(r->txn, &rendered, &r->stored)));
    e->stored = span_first(buf_span(&r->stored), body->length);
    e->rendered = span_after(buf_span(&r->stored), body->length);
    r->decoded_bytes += e->record.size + e->record.rendered.size;
    return ok;
}

static void add_with_body(reader *r, entry e, buf *out)
{
    body_record body = {0};
    bool streams = r->which->needs & NEED_ANY_SIZE;
    if (fetch_keeps_body(&e.record) && (r->which->needs & NEED_STORED)) {
        e.is_too_large =
            e.record.size > (uint64_t)r->which->query->memory / (streams ? SHARE_TO_COPY : SHARE_TO_READ);
        e.is_damaged = !body_record_get(r->txn, &e.record.sha256, &body) ||
                       (!e.is_too_large && !read_stored(r, &e, &body));
        e.codings = span_of(body.codings);
        e.as_served = body.as_served;
    }
    if (e.is_too_large && streams && !e.is_damaged && out == r->batch)
        e.large_length = (r->large = body).length;
    entry_encode(&e, out);
}

static void add_piece(reader *r)
{
    if (!body_read_slice(r->txn, &r->large, 0, BATCH_DECODED_BYTES, r->batch))
        txn_mark_damaged(r->txn);
    r->large.offset += r->batch->len;
    r->large.length -= r->batch->len;
}

/* Whether the version before it can alter what the feed says of it. */
static bool needs_earlier(const selection *which, change what)
{
    if (!(which->needs & NEED_EARLIER) || what <= CHANGE_NEW)
        return false;
    return query_judges_content(which->query) || what == CHANGE_MARKUP ||
           (what == CHANGE_TEXT && query_narrows_text(which->query));
}

static void attach_earlier(reader *r, entry *e)
{
    entry earlier = {.site_wishes = e->site_wishes, .token = e->token};
    r->text.len = 0;
    if (fetch_last_success(r->txn, e->record.previous, &earlier.record) && fetch_keeps_body(&earlier.record))
        add_with_body(r, earlier, &r->text);
    else if (e->record.change == CHANGE_MARKUP &&
             (query_judges_content(r->which->query) || r->which->shows_markup))
        e->record.change = CHANGE_TEXT; /* It may have been left out until now, or have given another row. */
    e->earlier = buf_span(&r->text);
}

/* Whether a folder must lose the URL's file. What a filter merely passes over keeps its own. */
static bool ends_file(const selection *which, const fetch_record *f, bool is_wanted)
{
    if (!which->withdrawn || which->previews)
        return false;
    bool is_live = which->assets ? status_is_success(f->status) && !f->location.len : fetch_is_page(f);
    bool is_asked_for = is_wanted && (!which->query->is_feed || which->query->all);
    return !which->has_file(f) || !(is_live || is_asked_for);
}

static void add_withdrawal(reader *r, const entry *e)
{
    const fetch_record *f = &e->record;
    if (r->which->withdrawn && !r->which->previews && !f->failure && !(f->marks & MARK_ELSEWHERE) &&
        query_takes_url(r->which->query, f->url) && is_shown(r, e->cursor, f->url))
        entry_encode(&(entry){{.url = f->url, .fetched_at = f->fetched_at}, .is_withdrawn = true}, r->batch);
}

/* Under crawl --keep, a version can lose its body before an export has come to it. */
static void take_newest_instead(reader *r, entry *e)
{
    url_record record;
    fetch_record newest;
    bool is_feed = r->which->query->is_feed;
    if (!url_record_find(r->txn, e->record.url, &record) ||
        !fetch_record_get(r->txn, record.current, &newest) ||
        (is_feed ? r->settings->keep == UNLIMITED || !fetch_is_page(&newest) : record.current <= r->last))
        return;
    if (is_feed) {
        newest.change = e->record.change;
        newest.previous = e->record.previous;
    }
    e->record = newest;
}

static void read_fetch(reader *r, const scan *row)
{
    const selection *which = r->which;
    entry e = {.cursor = wire_fixed_at(scan_key(row), 0, 8), .token = span_of(r->settings->token)};
    if (!fetch_record_decode(row->value, &e.record)) {
        entry_encode(&(entry){.is_damaged = true}, r->batch);
        return;
    }
    bool is_wanted = is_taken(r, &e);
    if (ends_file(which, &e.record, is_wanted)) {
        add_withdrawal(r, &e);
        return;
    }
    if (!is_wanted)
        return;
    if ((e.record.marks & MARK_DROPPED) && fetch_is_page(&e.record) && !which->query->all_versions)
        take_newest_instead(r, &e);
    if (which->previews) {
        entry preview = {which->previews_in_full ? e.record : (fetch_record){.url = e.record.url}, e.cursor,
                         .is_preview = true};
        preview.record.fetched_at = e.record.failure ? 0 : e.record.fetched_at;
        drop_needless_headers(&preview.record);
        entry_encode(&preview, r->batch);
        return;
    }
    if (e.record.duplicate_of)
        attach_original(r, &e);
    if (e.record.duplicate_of && !e.original_is_absent && !which->duplicates &&
        !which->duplicates_may_stand_in) {
        add_withdrawal(r, &e);
        return;
    }
    if (which->query->is_feed && e.cursor <= (uint64_t)which->query->since && !e.original_is_absent)
        return;
    if (which->needs & NEED_SOURCE)
        e.source = discovery_source(r->txn, &e.record.discovery);
    if (which->needs & NEED_SITE_WISHES)
        e.site_wishes = site_book_look_up(r->sites, r->txn, r->settings->token, e.record.url);
    if (needs_earlier(which, e.record.change))
        attach_earlier(r, &e);
    add_with_body(r, e, r->batch);
}

static void add_unfetched(reader *r, entry *e)
{
    url u;
    if (!query_takes_url(r->which->query, e->record.url) ||
        (url_view(e->record.url, &u) && !slots_have(&r->own, host_slot(host_id_of(u.host)))))
        return;
    e->source = discovery_source(r->txn, &e->record.discovery);
    entry_encode(e, r->batch);
}

static void read_skip(reader *r, const scan *row)
{
    skip_entry skipped;
    if (!skip_entry_decode(row->value, &skipped))
        txn_mark_damaged(r->txn);
    else
        add_unfetched(r,
                      &(entry){{.url = skipped.url, .discovery = skipped.discovery, .detail = skipped.detail},
                               .reason = span_of(skip_name(skipped.reason))});
}

static void read_queued(reader *r, const scan *row)
{
    queue_entry queued;
    host_record h;
    host_id id;
    uint32_t origin;
    uint64_t position;
    queue_key_split(scan_key(row), &id, &origin, &position);
    if (host_record_get(r->txn, id, &h) && origin < host_origin_count(&h) &&
        queue_entry_decode(row->value, &queued)) {
        r->text.len = r->trouble.len = 0;
        origin_add_text(&h, origin, &r->text);
        buf_add(&r->text, queued.target);
        bool is_parked = host_origin(&h, origin)->flags & ORIGIN_PARKED;
        if (is_parked)
            origin_add_trouble(host_origin(&h, origin), &r->trouble);
        const char *reason = is_parked                   ? "parked"
                             : h.due.lane == LANE_PARKED ? "held"
                             : queued.attempts           ? "retry"
                                                         : "waiting";
        add_unfetched(r, &(entry){{.url = buf_span(&r->text),
                                   .discovery = queued.discovery,
                                   .detail = buf_span(&r->trouble)},
                                  .reason = span_of(reason)});
    } else {
        txn_mark_damaged(r->txn);
    }
    host_record_free(&h);
}

static void read_pile(reader *r, const scan *row)
{
    pile_entry piled;
    for (wire in = {row->value, false}; pile_entry_next(&in, &piled);)
        if (!piled.skipped == (r->which->from == FROM_QUEUE) &&
            !txn_get(r->txn, TABLE_URLS, url_key_span(&piled.key), NULL))
            add_unfetched(r, &(entry){{.url = piled.url, .discovery = piled.discovery},
                                      .reason = span_of(piled.skipped ? skip_name(piled.skipped) : "waiting"),
                                      .is_piled = true});
}

bool entries_read(store *s, const selection *which, site_book *sites, buf *cursor, buf *batch, error *err)
{
    static const struct {
        table table;
        void (*read)(reader *, const scan *);
    } origins[] = {[FROM_FETCHES] = {TABLE_LOG, read_fetch},
                   [FROM_SKIPS] = {TABLE_SKIPS, read_skip},
                   [FROM_QUEUE] = {TABLE_QUEUE, read_queued}};
    reader r = {
        .which = which, .batch = batch, .sites = sites, .settings = stored_settings_load(s, NULL, err)};
    if (!r.settings)
        return false;
    store_read_ahead(s, true);
    r.txn = txn_read(s);
    r.own = own_slots_get(r.txn);
    wire from = {buf_span(cursor), false};
    const query *q = which->query;
    r.last = wire_get(&from);
    bool was_started = wire_get(&from);
    /* The piles come first, since their links move on to the other tables meanwhile. */
    bool in_piles = cursor->len ? wire_get(&from) : which->from != FROM_FETCHES;
    r.large.offset = wire_get(&from);
    r.large.length = wire_get(&from);
    if (!cursor->len || q->follow)
        r.last = txn_last_number(r.txn, TABLE_LOG);
    uint64_t after = q->is_feed && !which->withdrawn ? (uint64_t)q->since : which->after;
    scan rows = after && !cursor->len
                    ? scan_after_number(TABLE_LOG, after)
                    : scan_from(in_piles ? TABLE_PILES : origins[which->from].table, from.rest, 0);
    rows.started = was_started;
    bool is_ahead = q->is_feed && (uint64_t)q->since > r.last;
    bool more = true;
    bool is_piece = r.large.length;
    if (is_piece)
        add_piece(&r);
    for (int i = 0; more && !is_piece && !r.large.length && i < BATCH_ROWS_LOOKED_AT &&
                    r.decoded_bytes + batch->len < BATCH_DECODED_BYTES;
         i++)
        if ((more = scan_next(r.txn, &rows) &&
                    (which->from != FROM_FETCHES || wire_fixed_at(scan_key(&rows), 0, 8) <= r.last)))
            (in_piles ? read_pile : origins[which->from].read)(&r, &rows);
    cursor->len = 0;
    if (more || q->follow || in_piles) {
        wire_put(cursor, r.last);
        wire_put(cursor, rows.started && (more || !in_piles));
        wire_put(cursor, in_piles && more);
        wire_put(cursor, r.large.offset);
        wire_put(cursor, r.large.length);
        buf_add(cursor, more || !in_piles ? scan_key(&rows) : SPAN(""));
    }
    buf *owned[] = {&r.text, &r.stored, &r.trouble};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        buf_free(owned[i]);
    settings_free(r.settings);
    store_read_ahead(s, false);
    return txn_commit(r.txn, err) &&
           (!is_ahead || FAIL(err, "the cursor %lld is not from this crawl, whose newest is %llu",
                              (long long)q->since, (unsigned long long)r.last));
}

uint64_t entries_cursor(span cursor)
{
    return wire_fixed_at(cursor, cursor.len - 8, 8);
}
