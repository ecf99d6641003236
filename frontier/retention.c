#include "frontier/retention.h"

#include "frontier/stored_page.h"
#include "parser/content_types.h"

static void hash_link(void *context, const found_link *link)
{
    *(uint64_t *)context = hash_of(link->url, *(uint64_t *)context);
}

static uint64_t links_hash(txn *t, coder *c, const fetch_record *r)
{
    buf body = {0};
    uint64_t hash = hash_of(r->location, 0);
    document doc;
    if (status_is_success(r->status) && stored_page_load(t, c, r, &body, &doc))
        links_find(&doc, &(link_sink){.found = hash_link, .context = &hash});
    buf_free(&body);
    return hash | 1;
}

/* By way of a deletion, after which LMDB joins pages that have become thin. */
static void rewrite(txn *t, uint64_t number, const fetch_record *r)
{
    buf bytes = {0};
    fetch_record_encode(r, &bytes);
    txn_delete_numbered(t, TABLE_LOG, number);
    txn_put_numbered(t, TABLE_LOG, number, buf_span(&bytes));
    buf_free(&bytes);
}

static void release_bodies(txn *t, const fetch_record *r)
{
    body_ref bodies[2];
    for (size_t i = fetch_kept_bodies(r, bodies); i--;)
        body_release(t, &bodies[i].sha256);
}

static void strip(txn *t, coder *c, uint64_t number, fetch_record r)
{
    fetch_record whole = r;
    r.text_hash = links_hash(t, c, &r);
    r.request = r.response = r.render_notes = r.upload = SPAN("");
    r.marks |= MARK_DROPPED;
    rewrite(t, number, &r);
    release_bodies(t, &whole);
}

static void unlink_fetch(txn *t, uint64_t number, const fetch_record *r, uint64_t later_number)
{
    fetch_record later;
    if (!fetch_record_get(t, later_number, &later))
        return;
    later.previous = r->previous;
    /* For a reader of the feed who is behind. */
    if (r->change && (!later.change || later.change == CHANGE_MARKUP ||
                      (later.change == CHANGE_TEXT && r->change == CHANGE_NEW)))
        later.change = r->change;
    rewrite(t, later_number, &later);
    txn_delete_numbered(t, TABLE_LOG, number);
    release_bodies(t, r);
}

static bool is_same_version(const fetch_record *a, const fetch_record *b)
{
    return a->status == b->status && fetch_has_same_content(a, b);
}

/* Whether it tells nothing that the fetch before it does not. */
static bool is_spare(txn *t, const fetch_record *r)
{
    fetch_record before = {.previous = r->previous};
    do {
        if (!fetch_record_get(t, before.previous, &before))
            return r->failure;
    } while (before.failure && !r->failure);
    if (r->marks & before.marks & MARK_DROPPED)
        return r->failure || (r->text_hash && r->text_hash == before.text_hash);
    return r->failure || (!r->change && r->marks == before.marks && is_same_version(r, &before) &&
                          span_equal(r->location, before.location));
}

void retention_apply(const frontier_env *env, coder *c, uint64_t newest)
{
    txn *t = env->txn;
    fetch_record r, later;
    if (!fetch_record_get(t, newest, &r))
        return;
    /* An export that is under way may be heading for an old record. A cluster's exports cannot say so. */
    bool may_delete = !env->listener && !txn_versions_are_held(t);
    int64_t versions = !r.failure, successes = versions;
    bool failure_follows = r.failure;
    later = r;
    for (uint64_t later_number = newest, at = r.previous; fetch_record_get(t, at, &r); at = r.previous) {
        successes += !r.failure;
        /* The version that stood until now stays, for an export that has begun since the last commit. */
        if (may_delete && (r.failure || (successes > 2 && !failure_follows)) && is_spare(t, &r)) {
            unlink_fetch(t, at, &r, later_number);
            continue;
        }
        if ((r.marks & MARK_DROPPED) && successes > 2)
            return;
        versions += !r.failure && (!versions || !is_same_version(&r, &later));
        if (versions > env->settings->keep && !(r.marks & MARK_DROPPED))
            strip(t, c, at, r);
        later = r.failure ? later : r;
        later_number = at;
        failure_follows = r.failure;
    }
}
