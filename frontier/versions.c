#include "frontier/versions.h"

#include "base/headers.h"
#include "frontier/retention.h"
#include "frontier/revisits.h"
#include "frontier/rules.h"
#include "parser/content_types.h"
#include "robots/robots.h"
#include "storage/lookup.h"

#define MOST_TOKEN_BYTES 200
#define MOST_TOKEN_SPREAD 16 /* In bytes. Tokens and times are of much the same length each time. */

void versions_open(versions *v)
{
    v->coder = coder_new();
    v->last_fetch = txn_last_number(v->env->txn, TABLE_LOG);
    pack_open(&v->packs, v->env->txn);
}

void versions_flush(versions *v)
{
    pack_flush(&v->packs, v->env->txn);
}

void versions_close(versions *v)
{
    pack_close(&v->packs);
    coder_free(v->coder);
}

/* Whether a fetch is still the present version of some other URL. */
static bool stands_for_another(versions *v, uint64_t number, const url_key *key)
{
    fetch_record other;
    url u;
    url_record r;
    if (!fetch_record_get(v->env->txn, number, &other) || !url_view(other.url, &u))
        return false;
    url_key other_key = url_key_of(&u);
    return !url_key_equal(&other_key, key) && url_record_get(v->env->txn, &other_key, &r) &&
           r.current == number;
}

/* Stores it unless it is there. `first_page` is the fetch that it is the page of, or 0. Gives the fetch that
 * this one is a duplicate of, or 0. */
static uint64_t store_body(versions *v, const sha256 *digest, span bytes, const char *codings, bool as_served,
                           const url_key *key, uint64_t first_page)
{
    body_record body;
    bool is_known = body_record_get(v->env->txn, digest, &body);
    bool is_duplicate = is_known && first_page && stands_for_another(v, body.first_page, key);
    if (!is_known) {
        /* One without a start has been written already: see large_bodies.h. */
        body = (body_record){bytes.ptr ? pack_append(&v->packs, v->env->txn, bytes)
                                       : pack_claim(&v->packs, v->env->txn),
                             bytes.len, .as_served = as_served};
        span_store(span_of(codings), body.codings, sizeof body.codings);
    }
    body.uses += !is_known || body.uses;
    body.first_page = first_page && !is_duplicate ? first_page : body.first_page;
    body_record_put(v->env->txn, digest, &body);
    return is_duplicate ? body.first_page : 0;
}

static uint64_t store_bodies(versions *v, const job *j, const url_key *key, const fetch_record *r,
                             uint64_t number)
{
    uint64_t page = fetch_is_page(r) ? number : 0;
    uint64_t original =
        store_body(v, &r->sha256, j->large_body.len ? (span){NULL, j->large_body.len} : buf_span(&j->body),
                   j->codings, j->as_served, key, r->rendered.size ? 0 : page);
    return r->rendered.size
               ? store_body(v, &r->rendered.sha256, buf_span(&j->page.rendered), "zstd", false, key, page)
               : original;
}

bool versions_load_page(versions *v, const fetch_record *r, buf *body, document *out)
{
    pack_flush(&v->packs, v->env->txn);
    return stored_page_load(v->env->txn, v->coder, r, body, out);
}

bool versions_fill_job(versions *v, uint64_t number, job *j)
{
    fetch_record stored;
    body_record body;
    if (number)
        pack_flush(&v->packs, v->env->txn);
    if (!fetch_record_get(v->env->txn, number, &stored) || !fetch_keeps_body(&stored) ||
        stored.size > LARGEST_HELD_BODY || !body_record_get(v->env->txn, &stored.sha256, &body) ||
        !body_read_stored(v->env->txn, &body, &j->body)) {
        j->body.len = 0;
        return false;
    }
    stored.rendered = (body_ref){0};
    stored.render_notes = SPAN("");
    stored.text_hash = stored.duplicate_of = 0;
    fetch_record_encode(&stored, &j->texts);
    fetch_record_decode(buf_span(&j->texts), &j->record);
    memcpy(j->codings, body.codings, sizeof j->codings);
    j->as_served = body.as_served;
    return true;
}

/* In a reply that only updates the old one, a header that is left out still holds. */
static bool has_same_headers_of_wishes(span now, span old, bool is_update)
{
    static const char *const names[] = {"x-robots-tag", "tdm-reservation", "tdm-policy", "content-signal"};
    buf ours = {0}, theirs = {0};
    bool is_same = true;
    for (size_t i = 0; is_same && i < COUNT_OF(names); i++) {
        ours.len = theirs.len = 0;
        headers_join(now, names[i], &ours);
        headers_join(old, names[i], &theirs);
        is_same = (is_update && !ours.len) || span_equal(buf_span(&ours), buf_span(&theirs));
    }
    buf_free(&ours);
    buf_free(&theirs);
    return is_same;
}

static bool tdmrep_has_changed_since(txn *t, span origin, usec time)
{
    buf text = {0};
    fetch_record now, then;
    buf_printf(&text, "%.*s" TDMREP_PATH, SPAN_ARG(origin));
    bool is_known = fetch_after_redirects(t, &text, &now);
    buf_free(&text);
    if (!is_known)
        return false;
    for (then = now; is_known && then.fetched_at > time;)
        is_known = fetch_last_success(t, then.previous, &then);
    bool was_there = is_known && status_is_success(then.status);
    return status_is_success(now.status) ? !was_there || !fetch_has_same_content(&now, &then) : was_there;
}

static bool has_same_wishes(versions *v, const job *j, const fetch_record *old, bool is_update)
{
    usec changed = robots_wishes_changed_at(v->env->txn, j->host, j->origin);
    return (changed <= old->fetched_at || changed > j->record.fetched_at) &&
           has_same_headers_of_wishes(j->record.response, old->response, is_update) &&
           !(v->env->settings->tdmrep &&
             tdmrep_has_changed_since(v->env->txn, j->url.origin, old->fetched_at));
}

/* Text is hashed only here, when two versions differ, so a first crawl pays nothing for it. */
static change change_from(versions *v, const job *j, const url_record *r, fetch_record *now)
{
    fetch_record old;
    bool was_page = r->holds >= HOLDS_PAGE;
    if (now->failure || (!was_page && !fetch_is_page(now)))
        return CHANGE_NONE;
    if (!was_page || !fetch_is_page(now))
        return was_page ? CHANGE_GONE : CHANGE_NEW;
    pack_flush(&v->packs, v->env->txn);
    if (!fetch_record_get(v->env->txn, r->current, &old))
        return CHANGE_NONE;
    if (fetch_has_same_content(&old, now))
        return has_same_wishes(v, j, &old, false) ? CHANGE_NONE : CHANGE_MARKUP;
    now->text_hash = fetch_text_hash(v->env->txn, v->coder, now);
    return now->text_hash == fetch_text_hash(v->env->txn, v->coder, &old) ? CHANGE_MARKUP : CHANGE_TEXT;
}

static bool differ_in_one_spot(span a, span b)
{
    size_t shorter = MIN(a.len, b.len), start = 0, end = 0;
    while (start < shorter && a.ptr[start] == b.ptr[start])
        start++;
    while (start + end < shorter && a.ptr[a.len - 1 - end] == b.ptr[b.len - 1 - end])
        end++;
    /* With an end of a tag or an attribute in between, it is more than one value. */
    span spot = span_between(a.ptr + start, span_end(a) - end);
    return spot.len <= MOST_TOKEN_BYTES && !span_has(spot, '<') && !span_has(spot, '"');
}

bool versions_differ_by_token(versions *v, uint64_t number, const fetch_record *other)
{
    fetch_record one;
    if (!fetch_record_get(v->env->txn, number, &one) || !fetch_keeps_body(&one) || !fetch_keeps_body(other) ||
        other->size > LARGEST_HELD_BODY ||
        MAX(one.size, other->size) - MIN(one.size, other->size) > MOST_TOKEN_SPREAD)
        return false;
    buf ours = {0}, theirs = {0};
    document a, b;
    pack_flush(&v->packs, v->env->txn);
    bool do_so = fetch_record_get(v->env->txn, number, &one) && versions_load_page(v, &one, &ours, &a) &&
                 versions_load_page(v, other, &theirs, &b) && differ_in_one_spot(a.body, b.body) &&
                 document_text_hash(&a) == document_text_hash(&b);
    buf_free(&ours);
    buf_free(&theirs);
    return do_so;
}

bool versions_must_see_whole(versions *v, const job *j, const url_record *r)
{
    fetch_record old;
    return j->record.status == 304 && j->is_conditional && fetch_record_get(v->env->txn, r->current, &old) &&
           !has_same_wishes(v, j, &old, true);
}

/* With rendering turned off, the same shell does not take a rendered page away. */
static bool has_same_bodies(const fetch_record *now, const fetch_record *old)
{
    return now->has_body == old->has_body && sha256_equal(&now->sha256, &old->sha256) &&
           (!now->rendered.size || fetch_has_same_content(now, old));
}

static bool shows_nothing_new(versions *v, const job *j, const url_record *r)
{
    const fetch_record *now = &j->record;
    fetch_record old;
    if (now->failure || !fetch_record_get(v->env->txn, r->current, &old))
        return false;
    if (now->status == 304)
        return j->is_conditional;
    if (now->status != old.status || !span_equal(now->location, old.location))
        return false;
    /* A record is still worth its place if the next visit would otherwise ask with old validators. */
    static const char *const kept[] = {"etag", "content-type"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (!span_equal(headers_get(now->response, kept[i]), headers_get(old.response, kept[i])))
            return false;
    return has_same_wishes(v, j, &old, false) &&
           (!status_is_success(now->status) || has_same_bodies(now, &old));
}

static bool is_blank(versions *v, uint64_t number)
{
    fetch_record record;
    return fetch_record_get(v->env->txn, number, &record) && !record.size;
}

static fetch_record record_of(versions *v, const job *j, const url_record *r, const discovery *l)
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
    if (roles && !(l->flags & FOUND_AS_PART) &&
        !rules_judge(v->env, &j->url, &(discovery){l->flags & (FOUND_AS_SEED | FOUND_MOVED), l->depth})
             .reason)
        record.discovery.flags &= ~roles;
    /* Only a clear word ends a page. A 403 may be a passing ban, and must not replace a good version. */
    if (r->holds >= HOLDS_PAGE && !record.failure && !status_is_success(record.status) &&
        record.status != 404 && record.status != 410 && record.status != 451 && !record.location.len)
        record.failure = FAILURE_STATUS;
    /* Nor must a blank, which is what a guard or a crashed script leaves. */
    if (r->holds >= HOLDS_PAGE && !record.failure && status_is_success(record.status) && record.has_body &&
        !record.size && (j->is_html || record.status != 200) && !is_blank(v, r->current))
        record.failure = FAILURE_BLANK;
    return record;
}

static uint64_t log_append(versions *v, const fetch_record *record)
{
    buf bytes = {0};
    buf_grow(&bytes, KIB + record->response.len);
    fetch_record_encode(record, &bytes);
    txn_put_numbered(v->env->txn, TABLE_LOG, ++v->last_fetch, buf_span(&bytes));
    buf_free(&bytes);
    v->urls->counts->state.stored += fetch_keeps_body(record);
    return v->last_fetch;
}

uint64_t versions_store(versions *v, const job *j, known_url *k, const discovery *l, fetch_record *record)
{
    const url_record *r = &k->record;
    url_record next = *r;
    next.state = URL_FETCHED;
    next.visit += j->is_revisit;
    next.renders_stored = false;
    if (r->current && shows_nothing_new(v, j, r)) {
        revisit_schedule(v->env, &next, false);
        url_update(v->urls, STEP_TURN, k, next);
        return 0;
    }
    uint64_t number = next.latest = v->last_fetch + 1;
    *record = record_of(v, j, r, l);
    if (record->has_body)
        record->duplicate_of = store_bodies(v, j, &k->key, record, number);
    record->change = change_from(v, j, r, record);
    log_append(v, record);

    if (record->failure) {
        next.state = URL_FAILED;
    } else {
        next.current = number;
        next.flags = record->discovery.flags;
        next.scripts = fetch_scripting(record);
        next.holds = !fetch_is_page(record) ? HOLDS_OTHER
                     : record->duplicate_of ? HOLDS_DUPLICATE
                                            : HOLDS_PAGE;
    }
    revisit_schedule(v->env, &next,
                     !record->failure && record->change != CHANGE_MARKUP &&
                         (record->change || (l->flags & FOUND_AS_SITEMAP)));
    url_update(v->urls, STEP_TURN, k, next);
    if (record->previous && v->env->settings->keep != UNLIMITED) {
        pack_flush(&v->packs, v->env->txn);
        retention_apply(v->env, v->coder, number);
    }
    return number;
}

void versions_adopt(versions *v, known_url *k, const frontier_event *done)
{
    fetch_record fetch = done->done.fetch, own;
    url_record next = k->record;
    bool is_known = fetch_record_get(v->env->txn, fetch.failure ? next.latest : next.current, &own) &&
                    own.fetched_at == fetch.fetched_at;
    fetch.previous = next.latest;
    next.latest = is_known ? next.latest : log_append(v, &fetch);
    if (!is_known && !fetch.failure) {
        next.current = next.latest;
        next.scripts = fetch_scripting(&fetch);
        next.holds = fetch_is_page(&fetch) ? HOLDS_PAGE : HOLDS_OTHER;
    }
    next.state = fetch.failure ? URL_FAILED : URL_FETCHED;
    next.visit = done->visit;
    next.renders_stored = false;
    next.flags = fetch.discovery.flags;
    next.depth = fetch.discovery.depth;
    next.steadiness = done->done.steadiness;
    next.checked_at = MAX((done->done.checked_at + v->env->now - v->env->wall) / SECOND, 1);
    next.revisit_at = revisit_time(v->env, &next);
    url_update(v->urls, STEP_ADOPT, k, next);
}

void versions_tell_done(const frontier_env *env, const known_url *k, uint64_t number)
{
    const url_record *r = &k->record;
    frontier_event e = {EVENT_DONE, host_slot(url_key_host(&k->key)), r->visit,
                        .done = {.steadiness = r->steadiness,
                                 .checked_at = MAX(r->checked_at * SECOND + env->wall - env->now, 0)}};
    if (!env->listener || !fetch_record_get(env->txn, number, &e.done.fetch))
        return;
    e.done.fetch.discovery.flags = r->flags;
    e.done.fetch.discovery.depth = r->depth;
    env_tell(env, &e);
}
