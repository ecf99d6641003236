/* The one door. A URL is queued or skipped here, whether a seed, a link, a redirect or a sitemap brought it.
 */
#include "frontier/journal.h"

#include "url/host.h"

#define STANDING (FOUND_AS_SEED | FOUND_MOVED | FOUND_AS_SITEMAP | FOUND_AS_ASSET)

static void place(frontier *f, const url_key *key, url_record *r, const offer *o, verdict v)
{
    if (v.reason)
        ledger_skip(f, key, r, &o->url,
                    &(skip_entry){.reason = v.reason, .detail = v.detail, .discovery = o->discovery});
    else
        ledger_queue(f, key, r, &o->url, &(queue_entry){.discovery = o->discovery, .target = o->url.target});
}

/* Some skips rest on what was learnt at the URL's turn, and stand until that has changed. */
static verdict judge_by_experience(frontier *f, const offer *o, const skip_entry *old, buf *detail)
{
    bool any_type = o->discovery.flags & (FOUND_AS_ASSET | FOUND_AS_SITEMAP);
    if (old->reason == SKIP_TYPE && !any_type && !settings_keep_type(f->settings, old->detail))
        return (verdict){old->reason, old->detail};
    if (old->reason == SKIP_FALLBACK && (o->discovery.flags & FOUND_GUESSED))
        return (verdict){old->reason, old->detail};
    host *h = old->reason == SKIP_ROBOTS ? host_find(f, named_host(f, o->url.host)) : NULL;
    uint32_t origin = h ? host_find_origin(h, &o->url) : NO_ORIGIN;
    /* A seed is worth asking for robots.txt again. */
    if (origin == NO_ORIGIN || ((o->discovery.flags & FOUND_AS_SEED) && robots_expiry(h, origin) <= f->now))
        return (verdict){0};
    return robots_judge(f, h, origin, &o->url, detail);
}

skip_reason admit_again(frontier *f, const url_key *key, url_record *r, const offer *o)
{
    skip_entry old;
    if (!skip_entry_get(f->txn, r, &old) || old.reason == SKIP_LENGTH)
        return SKIP_LENGTH;
    buf old_detail = {0}, detail = {0};
    buf_add(&old_detail, old.detail);
    old.detail = buf_span(&old_detail);
    verdict v = judge_rules(f, &o->url, &o->discovery);
    if (!v.reason)
        v = judge_by_experience(f, o, &old, &detail);
    if (!v.reason)
        v.reason = traps_judge(f, o);
    if (v.reason != old.reason || !span_equal(v.detail, old.detail) || o->discovery.flags != r->flags ||
        o->discovery.depth != r->depth)
        place(f, key, r, o, v);
    buf_free(&old_detail);
    buf_free(&detail);
    return v.reason;
}

bool merge_discoveries(const frontier *f, const url_record *r, discovery *l)
{
    bool obeys = !f->settings->follow_nofollow;
    bool is_weaker = obeys && (l->flags & FOUND_NOFOLLOW) && !(r->flags & FOUND_NOFOLLOW);
    bool is_stronger = (r->flags & FOUND_NOFOLLOW) && !(l->flags & FOUND_NOFOLLOW);
    bool improves = !is_weaker && (is_stronger || l->depth < r->depth || (l->flags & STANDING & ~r->flags));
    l->depth = obeys && is_stronger ? l->depth : MIN(l->depth, r->depth);
    l->flags = ((l->flags | r->flags) & ~(unsigned)(FOUND_NOFOLLOW | FOUND_GUESSED)) |
               (l->flags & r->flags & FOUND_NOFOLLOW) | (l->flags & FOUND_GUESSED);
    return improves;
}

void admit_improve(frontier *f, const url_key *key, url_record *r, const offer *o)
{
    const discovery *l = &o->discovery;
    journal_offer(f, &o->url, l, r->visit);
    bool follows_anew = (l->flags & STANDING & ~(unsigned)FOUND_AS_ASSET & ~r->flags) ||
                        (l->depth < r->depth && f->settings->max_depth != UNLIMITED);
    queue_key place = queue_key_make(url_key_host(key), r->origin, r->place);
    queue_entry entry;
    if (r->state == URL_QUEUED && queue_entry_get(f->txn, place, &entry)) {
        entry.discovery = *l;
        queue_entry_put(f->txn, place, &entry);
    }
    url_record next = *r;
    next.flags = l->flags;
    next.depth = l->depth;
    ledger_update(f, key, r, &next);
    /* Its links are now nearer a seed than they were judged to be. */
    if (r->state == URL_FETCHED && follows_anew)
        chore_follow(f, r->current, true);
}

/* A site that has dropped its sitemap often redirects it to the home page. */
bool is_no_sitemap(frontier *f, const url_record *r, const discovery *l)
{
    fetch_record page;
    return (l->flags & FOUND_AS_SITEMAP) && l->hops && r->holds >= HOLDS_PAGE &&
           fetch_record_get(f->txn, r->current, &page) && span_is(page.media_type, "text/html");
}

static skip_reason admit_known(frontier *f, const url_key *key, url_record *r, offer o)
{
    if (is_no_sitemap(f, r, &o.discovery))
        return SKIP_NONE;
    bool is_seed = o.discovery.flags & FOUND_AS_SEED, improves = merge_discoveries(f, r, &o.discovery);
    skip_entry old;
    if (r->state != URL_SKIPPED || !skip_entry_get(f->txn, r, &old)) {
        /* Only the node that has the URL can tell that a check for cookies has come back to it. */
        if (improves || (r->state == URL_ELSEWHERE && (o.discovery.flags & FOUND_COOKIE_SET)))
            admit_improve(f, key, r, &o);
        revisit_note_modified(f, key, r, o.modified);
        return SKIP_NONE;
    }
    /* These two were about the way that led there, and this is another way. */
    bool was_about_the_way = old.reason == SKIP_REDIRECTS || old.reason == SKIP_TRAP_CALENDAR;
    return improves || is_seed || was_about_the_way ? admit_again(f, key, r, &o) : old.reason;
}

void admit_note_seed(frontier *f, const offer *o)
{
    scope_add_seed(f, &o->url);
    host *h = host_for(f, &o->url);
    bool is_first_seed = !(h->record.flags & HOST_SEEDED);
    if (is_first_seed || o->priority > h->record.priority)
        host_touch(f, h);
    h->record.flags |= HOST_SEEDED;
    h->record.priority = MAX(h->record.priority, o->priority);
    h->order = o->order;
    unsigned flags = (host_is_address(o->url.host) || host_is_localhost(o->url.host) ? ORIGIN_OPENED : 0) |
                     (o->url.https || !(o->discovery.flags & FOUND_GUESSED) ? ORIGIN_NAMED : 0);
    uint32_t index = host_origin_for(f, h, &o->url);
    origin_record *origin = host_origin(&h->record, index);
    if (flags & ~origin->flags)
        host_touch(f, h);
    origin->flags |= flags;
    if (is_first_seed && origin->robots_at && !f->cluster.is_replaying)
        robots_offer_sitemaps(f, h, index);
}

admission frontier_admit(frontier *f, const offer *o)
{
    url_key key = url_key_in(named_host(f, o->url.host), &o->url);
    if (o->discovery.flags & FOUND_AS_SEED)
        admit_note_seed(f, o);
    url_record r;
    if (ledger_find(f, &key, &r))
        return (admission){.skipped = admit_known(f, &key, &r, *o)};
    verdict v = judge_rules(f, &o->url, &o->discovery);
    if (!v.reason)
        v.reason = traps_judge(f, o);
    place(f, &key, &r, o, v);
    return (admission){true, v.reason};
}

bool frontier_requeue(frontier *f, const url_key *key)
{
    url_record r;
    buf text = {0};
    url u;
    queue_entry entry = {0};
    bool can = ledger_find(f, key, &r) && url_is_concluded(&r) &&
               ledger_recall(f, key, &r, &text, &u, &entry.discovery);
    if (can) {
        entry.target = u.target;
        r.visit++;
        ledger_queue(f, key, &r, &u, &entry);
    }
    buf_free(&text);
    return can;
}
