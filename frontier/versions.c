/* Stores a fetch as a version of its page, and works out what changed. */
#include "frontier/core.h"

#include "base/headers.h"
#include "parser/document.h"

/* Whether a fetch is still the present version of some other URL. */
static bool stands_for_another(frontier *f, uint64_t number, const url_key *key)
{
    fetch_record other;
    url u;
    url_record r;
    if (!fetch_record_get(f->txn, number, &other) || !url_view(other.url, &u))
        return false;
    url_key other_key = url_key_of(&u);
    return !url_key_equal(&other_key, key) && url_record_get(f->txn, &other_key, &r) && r.current == number;
}

/* Stores the body unless it is there. Gives the fetch that this one is a duplicate of, or 0. */
static uint64_t store_body(frontier *f, const job *j, const url_key *key, const fetch_record *r,
                           uint64_t number)
{
    body_record body;
    bool is_known = body_record_get(f->txn, &r->sha256, &body), is_page = fetch_is_page(r);
    if (is_known && (!is_page || stands_for_another(f, body.first_page, key)))
        return is_page ? body.first_page : 0;
    if (!is_known) {
        body = (body_record){.length = j->body.len, .as_served = j->as_served};
        body.offset = pack_append(&f->packs, f->txn, buf_span(&j->body));
        memcpy(body.codings, j->codings, sizeof body.codings);
    }
    body.first_page = is_page ? number : 0;
    body_record_put(f->txn, &r->sha256, &body);
    return 0;
}

bool frontier_load_body(frontier *f, const fetch_record *r, buf *body)
{
    pack_flush(&f->packs, f->txn);
    return fetch_keeps_body(r) && body_load(f->txn, f->coder, &r->sha256, r->size, body);
}

uint64_t fetch_text_hash(txn *t, coder *c, const fetch_record *r)
{
    buf body = {0};
    uint64_t hash = r->text_hash;
    if (!hash && fetch_keeps_body(r) && body_load(t, c, &r->sha256, r->size, &body))
        hash = document_text_hash(
            &(document){.headers = r->response, .media_type = r->media_type, .body = buf_span(&body)});
    buf_free(&body);
    return hash;
}

static bool has_same_body(const fetch_record *a, const fetch_record *b)
{
    return a->has_body == b->has_body && span_equal(sha256_span(&a->sha256), sha256_span(&b->sha256));
}

/* Text is hashed only here, when two versions differ, so a first crawl pays nothing for it. */
static change change_from(frontier *f, const url_record *r, fetch_record *now)
{
    fetch_record old;
    bool was_page = r->holds >= HOLDS_PAGE;
    if (now->failure || (!was_page && !fetch_is_page(now)))
        return CHANGE_NONE;
    if (!was_page || !fetch_is_page(now))
        return was_page ? CHANGE_GONE : CHANGE_NEW;
    pack_flush(&f->packs, f->txn);
    if (!fetch_record_get(f->txn, r->current, &old) || has_same_body(&old, now))
        return CHANGE_NONE;
    now->text_hash = fetch_text_hash(f->txn, f->coder, now);
    return now->text_hash == fetch_text_hash(f->txn, f->coder, &old) ? CHANGE_MARKUP : CHANGE_TEXT;
}

static bool shows_nothing_new(frontier *f, const job *j, const url_record *r)
{
    const fetch_record *now = &j->record;
    fetch_record old;
    if (now->failure || !fetch_record_get(f->txn, r->current, &old))
        return false;
    if (now->status == 304)
        return j->conditions.len;
    if (now->status != old.status || !span_equal(now->location, old.location))
        return false;
    /* A record is still worth its place if the next visit would otherwise ask with old validators. */
    static const char *const kept[] = {"etag", "content-type", "x-robots-tag"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (!span_equal(headers_get(now->response, kept[i]), headers_get(old.response, kept[i])))
            return false;
    return !status_is_success(now->status) || has_same_body(now, &old);
}

static fetch_record record_of(frontier *f, const job *j, const url_record *r, const discovery *l)
{
    fetch_record record = j->record;
    record.url = j->url.text;
    record.visit = r->visit + j->is_revisit;
    record.previous = r->latest;
    record.discovery = *l;
    record.discovery.flags |= j->sets_cookie && record.location.len ? FOUND_COOKIE_SET : 0;
    /* A page that is also embedded somewhere, or that a sitemap redirects to, is still a page. */
    unsigned roles = l->flags & (j->is_html ? FOUND_AS_ASSET | FOUND_AS_SITEMAP
                                 : span_is(record.media_type, "application/pdf") ? FOUND_AS_ASSET
                                                                                 : 0);
    if (roles &&
        !judge_rules(f, &j->url, &(discovery){l->flags & (FOUND_AS_SEED | FOUND_MOVED), l->depth}).reason)
        record.discovery.flags &= ~roles;
    /* Only a clear word ends a page. A 403 may be a passing ban, and must not replace a good version. */
    if (r->holds >= HOLDS_PAGE && !record.failure && !status_is_success(record.status) &&
        record.status != 404 && record.status != 410 && record.status != 451 && !record.location.len)
        record.failure = FAILURE_STATUS;
    return record;
}

uint64_t log_append(frontier *f, const fetch_record *record)
{
    buf bytes = {0};
    buf_grow(&bytes, KIB + record->response.len);
    fetch_record_encode(record, &bytes);
    txn_put_numbered(f->txn, TABLE_LOG, ++f->last_fetch, buf_span(&bytes));
    buf_free(&bytes);
    f->state.stored += fetch_keeps_body(record);
    return f->last_fetch;
}

uint64_t store_fetch(frontier *f, const job *j, const url_key *key, url_record *r, const discovery *l,
                     fetch_record *record)
{
    url_record next = *r;
    next.state = URL_FETCHED;
    next.visit += j->is_revisit;
    if (r->current && shows_nothing_new(f, j, r)) {
        revisit_schedule(f, &next, false);
        ledger_update(f, key, r, &next);
        return 0;
    }
    uint64_t number = next.latest = f->last_fetch + 1;
    *record = record_of(f, j, r, l);
    if (record->has_body)
        record->duplicate_of = store_body(f, j, key, record, number);
    record->change = change_from(f, r, record);
    log_append(f, record);

    if (record->failure) {
        next.state = URL_FAILED;
    } else {
        next.current = number;
        next.flags = record->discovery.flags;
        next.holds = !fetch_is_page(record) ? HOLDS_OTHER
                     : record->duplicate_of ? HOLDS_DUPLICATE
                                            : HOLDS_PAGE;
    }
    revisit_schedule(f, &next,
                     !record->failure && record->change != CHANGE_MARKUP &&
                         (record->change || (l->flags & FOUND_AS_SITEMAP)));
    ledger_update(f, key, r, &next);
    return number;
}
