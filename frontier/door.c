#include "frontier/door.h"

#include "frontier/revisits.h"
#include "frontier/scope.h"
#include "frontier/tasks.h"
#include "frontier/traps.h"

#define STANDING (FOUND_AS_SEED | FOUND_MOVED | FOUND_AS_SITEMAP | FOUND_AS_ASSET)
/* These hold only while every way to a URL has them. */
#define DOUBTS (FOUND_NOFOLLOW | FOUND_IN_LOOP)

static void enter(const door *d, known_url *k, const offer *o, verdict v)
{
    if (v.reason)
        url_skip(d->urls, STEP_ADMIT, k, k->record.visit, &o->url,
                 &(skip_entry){v.reason, v.detail, o->discovery});
    else
        url_queue(d->urls, STEP_ADMIT, k, k->record.visit, &o->url, &(queue_entry){o->discovery});
}

/* Some skips rest on what was learnt at the URL's turn, and stand until that has changed. */
static verdict judge_by_experience(const door *d, const offer *o, const skip_entry *old, buf *detail)
{
    unsigned flags = o->discovery.flags;
    bool any_type = takes_any_type(d->env->settings, flags);
    if ((old->reason == SKIP_TYPE && !any_type && !settings_keep_type(d->env->settings, old->detail)) ||
        (old->reason == SKIP_FALLBACK && (flags & FOUND_GUESSED)))
        return (verdict){old->reason, old->detail};
    host *h = old->reason == SKIP_ROBOTS ? hosts_find(d->urls->hosts, env_host_id(d->env, &o->url)) : NULL;
    uint32_t origin = h ? origin_of_url(&h->record, &o->url) : NO_ORIGIN;
    /* A seed is worth asking for robots.txt again. */
    if (origin == NO_ORIGIN || ((flags & FOUND_AS_SEED) && permission_expiry(h, origin) <= d->env->now))
        return (verdict){0};
    return permission_judge(d->permissions, h, origin, &o->url, detail);
}

admission door_judge_again(const door *d, known_url *k, const offer *o)
{
    skip_entry old;
    if (!skip_entry_get(d->env->txn, &k->record, &old) || old.reason == SKIP_LENGTH)
        return (admission){.skipped = SKIP_LENGTH};
    buf old_detail = {0}, detail = {0};
    buf_add(&old_detail, old.detail);
    old.detail = buf_span(&old_detail);

    verdict v = rules_judge(d->env, &o->url, &o->discovery);
    if (!v.reason)
        v = judge_by_experience(d, o, &old, &detail);
    /* One that has had a turn has passed the traps that count, and must not count twice. */
    if (!v.reason && !k->record.visit)
        v.reason = traps_judge(d->urls, o);
    else if (!v.reason && traps_is_barren(d->urls, &o->url, &o->discovery))
        v.reason = SKIP_TRAP_DUPLICATES;
    bool has_changed = v.reason != old.reason || !span_equal(v.detail, old.detail) ||
                       o->discovery.flags != k->record.flags || o->discovery.depth != k->record.depth;
    if (has_changed)
        enter(d, k, o, v);
    buf_free(&old_detail);
    buf_free(&detail);
    return (admission){false, has_changed, v.reason, !v.reason};
}

bool door_merge_discoveries(const door *d, const url_record *r, discovery *found)
{
    bool obeys = !d->env->settings->follow_nofollow;
    bool is_weaker = obeys && (found->flags & ~r->flags & FOUND_NOFOLLOW);
    bool is_stronger = obeys && (r->flags & ~found->flags & FOUND_NOFOLLOW);
    is_weaker &= !(found->flags & ~r->flags & FOUND_AS_SIGN_OUT);
    bool improves = !is_weaker && ((r->flags & ~found->flags & DOUBTS) || found->depth < r->depth ||
                                   (found->flags & (STANDING | FOUND_AS_SIGN_OUT) & ~r->flags));
    found->depth = is_stronger ? found->depth : MIN(found->depth, r->depth);
    found->flags = ((found->flags | r->flags) & ~(unsigned)(DOUBTS | FOUND_GUESSED)) |
                   (found->flags & r->flags & DOUBTS) | (found->flags & FOUND_GUESSED);
    return improves;
}

static void improve(const door *d, known_url *k, const discovery *found)
{
    bool follows_anew = (found->flags & STANDING & ~(unsigned)FOUND_AS_ASSET & ~k->record.flags) ||
                        (found->depth < k->record.depth && d->env->settings->max_depth != UNLIMITED) ||
                        (d->env->settings->checks && (k->record.flags & ~found->flags & FOUND_NOFOLLOW));
    url_rediscover(d->urls, k, found);
    /* Its links are now nearer a seed than they were judged to be. */
    fetch_record page;
    if (k->record.state != URL_FETCHED || !follows_anew ||
        !fetch_record_get(d->env->txn, k->record.current, &page))
        return;
    if ((page.marks & MARK_ELSEWHERE) && page.has_body)
        env_tell(d->env, &(frontier_event){EVENT_IMPROVED, COMMON_SLOT,
                                           .known = {k->key, found->flags, found->depth}});
    tasks_add_follow(d->env->txn, k->record.current);
}

/* A site that has dropped its sitemap often redirects it to the home page. */
static bool is_no_sitemap(txn *t, const url_record *r, const discovery *found)
{
    fetch_record page;
    return (found->flags & FOUND_AS_SITEMAP) && found->hops && r->holds >= HOLDS_PAGE &&
           fetch_record_get(t, r->current, &page) && span_is(page.media_type, "text/html");
}

/* What a script has asked for may turn out to be a page too. It is then fetched as one. */
static admission promote_part(const door *d, known_url *k, const offer *o)
{
    if ((o->discovery.flags & FOUND_AS_ASSET) || rules_judge(d->env, &o->url, &o->discovery).reason)
        return (admission){0};
    url_drop_version(d->urls, k);
    door_requeue(d, k, o);
    return (admission){.has_changed = true, .is_let_in = true};
}

static admission admit_known(const door *d, known_url *k, offer o)
{
    if ((k->record.flags & FOUND_AS_PART) && url_is_concluded(&k->record))
        return promote_part(d, k, &o);
    if (is_no_sitemap(d->env->txn, &k->record, &o.discovery))
        return (admission){0};
    bool is_seed = o.discovery.flags & FOUND_AS_SEED,
         improves = door_merge_discoveries(d, &k->record, &o.discovery);
    skip_entry old;
    if (k->record.state != URL_SKIPPED || !skip_entry_get(d->env->txn, &k->record, &old)) {
        if (improves)
            improve(d, k, &o.discovery);
        revisit_note_modified(d->urls, k, o.modified);
        return (admission){.has_changed = improves};
    }
    /* These two were about the way that led there, and this is another way. */
    bool was_about_the_way = old.reason == SKIP_REDIRECTS || old.reason == SKIP_TRAP_CALENDAR;
    return improves || is_seed || was_about_the_way ? door_judge_again(d, k, &o)
                                                    : (admission){.skipped = old.reason};
}

/* Gives whether that changed anything. */
static bool note_seed(const door *d, const offer *o)
{
    host_cache *hosts = d->urls->hosts;
    scope_add_seed(d->env, &o->url);
    host *h = hosts_make(hosts, &o->url);
    unsigned flags = (host_is_address(o->url.host) || host_is_localhost(o->url.host) ? ORIGIN_OPENED : 0) |
                     (o->url.https || !(o->discovery.flags & FOUND_GUESSED) ? ORIGIN_NAMED : 0);
    uint32_t index = hosts_make_origin(hosts, h, &o->url);
    origin_record *origin = host_origin(&h->record, index);
    bool is_news =
        !(h->record.flags & HOST_SEEDED) || o->priority > h->record.priority || (flags & ~origin->flags);
    if (is_news)
        hosts_touch(hosts, h);
    h->record.flags |= HOST_SEEDED;
    h->record.priority = MAX(h->record.priority, o->priority);
    h->order = o->order;
    origin->flags |= flags;
    return is_news;
}

admission door_admit(const door *d, url_key key, const offer *o)
{
    bool is_news = (o->discovery.flags & FOUND_AS_SEED) && note_seed(d, o);
    known_url k;
    if (url_find(d->urls, key, &k) && k.record.state != URL_ELSEWHERE) {
        admission result = admit_known(d, &k, *o);
        result.has_changed |= is_news;
        return result;
    }
    verdict v = rules_judge(d->env, &o->url, &o->discovery);
    if (!v.reason)
        v.reason = traps_judge(d->urls, o);
    enter(d, &k, o, v);
    return (admission){true, true, v.reason};
}

void door_requeue(const door *d, known_url *k, const offer *o)
{
    url_queue(d->urls, STEP_REQUEUE, k, k->record.visit + 1, &o->url, &(queue_entry){o->discovery});
    env_tell(d->env, &(frontier_event){EVENT_OFFERED, host_slot(url_key_host(&k->key)), k->record.visit,
                                       .offered = {*o, true}});
}
