#include "frontier/adopt.h"

#include "frontier/domains.h"
#include "frontier/revisits.h"
#include "frontier/scope.h"
#include "frontier/tasks.h"
#include "frontier/traps.h"

/* Two machines' wall clocks may be this far apart, and no hold is cut short by it. */
#define CLOCK_SKEW (5 * SECOND)
#define BACKOFF_LIFE (10 * MINUTE)

/* Only the holder of a URL can tell that a check for cookies has come back to it by way of another host. */
static bool ends_cookie_check(const settler *s, const offer *o, const known_url *k)
{
    fetch_record last;
    return env_holds(s->env, url_key_host(&k->key)) && o->discovery.hops &&
           (o->discovery.flags & FOUND_COOKIE_SET) &&
           fetch_record_get(s->env->txn, k->record.current, &last) && last.location.len;
}

static void adopt_offer(const settler *s, const frontier_event *e)
{
    offer o = e->offered.offer;
    known_url k = {0};
    if (e->visit || (o.discovery.flags & FOUND_COOKIE_SET))
        url_find(s->urls, env_key(s->env, &o.url), &k);
    if (e->visit <= k.record.visit && ends_cookie_check(s, &o, &k)) {
        outlinks_try_twice(s->routes->door, k.key, &o.url);
        return;
    }
    if (e->visit > k.record.visit && k.record.state == URL_QUEUED) {
        url_record next = k.record;
        next.visit = e->visit;
        url_update(s->urls, STEP_AMEND, &k, next);
    } else if (e->visit > k.record.visit) {
        url_queue(s->urls, STEP_ADOPT, &k, e->visit, &o.url, &(queue_entry){o.discovery});
    }
    offers_take(s->routes, &o);
}

/* A URL may have been dealt with while its offer still lies in a pile here. The rules that count must see
 * it all the same, and a way to it that is better than the teller's must stay. */
static bool find_subject(const settler *s, span url_text, uint32_t visit, offer *o, known_url *k)
{
    if (!url_view(url_text, &o->url))
        return false;
    if (!url_find(s->urls, env_key(s->env, &o->url), k) || k->record.state == URL_ELSEWHERE) {
        if (o->discovery.flags & FOUND_AS_SEED)
            door_admit(s->routes->door, k->key, o);
        else
            traps_judge(s->urls, o);
        url_find(s->urls, k->key, k);
    }
    return visit >= k->record.visit;
}

/* Gives the better of the two ways to the door again, once the teller's has been taken in. */
static void keep_better_way(const settler *s, const url_record *was, offer o)
{
    if (was->state == URL_UNKNOWN || was->state == URL_ELSEWHERE || (was->flags & FOUND_AS_PART) ||
        (was->depth >= o.discovery.depth && !(was->flags & ~o.discovery.flags)))
        return;
    o.discovery.flags = was->flags & ~(unsigned)(FOUND_AS_ASSET | FOUND_AS_SITEMAP);
    o.discovery.depth = was->depth;
    door_admit(s->routes->door, env_key(s->env, &o.url), &o);
}

static void adopt_done(const settler *s, const frontier_event *e)
{
    const fetch_record *fetch = &e->done.fetch;
    offer o = {.discovery = fetch->discovery};
    known_url k;
    if (!find_subject(s, fetch->url, e->visit, &o, &k))
        return;
    url_record was = k.record;
    /* A restatement gives a page's good version and then its later failure, both with the present visit. */
    if (url_is_concluded(&was) && e->visit == was.visit &&
        !(fetch->failure && was.state == URL_FETCHED && e->visit))
        return;
    host *h = hosts_make(s->urls->hosts, &o.url);
    hosts_make_origin(s->urls->hosts, h, &o.url);
    hosts_count(s->urls->hosts, h);
    versions_adopt(s->versions, &k, e);
    if ((o.discovery.flags & FOUND_MOVED) && !fetch->failure && !fetch->location.len)
        scope_add_landing(s->env, &o.url, &o.discovery);
    keep_better_way(s, &was, o);
}

static void adopt_skip(const settler *s, const frontier_event *e)
{
    offer o = {.discovery = e->skipped.discovery};
    known_url k;
    if (!find_subject(s, e->skipped.url, e->visit, &o, &k))
        return;
    if (k.record.state != URL_UNKNOWN && k.record.state != URL_ELSEWHERE)
        o.discovery.depth = MIN(o.discovery.depth, k.record.depth);
    url_skip(s->urls, STEP_ADOPT, &k, e->visit + 1, &o.url,
             &(skip_entry){e->skipped.reason, e->skipped.detail, o.discovery});
    /* The settings may have changed since, when there was no such skip here to judge again. */
    door_judge_again(s->routes->door, &k, &o);
}

static void adopt_revisit(const settler *s, const frontier_event *e)
{
    known_url k;
    if (url_find(s->urls, e->known.key, &k) && url_is_concluded(&k.record) && k.record.visit == e->visit &&
        !k.record.revisit_attempts)
        revisit_on_order(s->urls, &k);
}

static void adopt_improvement(const settler *s, const frontier_event *e)
{
    known_url k;
    fetch_record page;
    discovery found = {e->known.flags, e->known.depth};
    if (!url_find(s->urls, e->known.key, &k) || !fetch_record_get(s->env->txn, k.record.current, &page) ||
        !fetch_keeps_body(&page) || !door_merge_discoveries(s->routes->door, &k.record, &found))
        return;
    if (url_is_concluded(&k.record))
        url_rediscover(s->urls, &k, &found);
    tasks_add_follow(s->env->txn, k.record.current);
}

static void adopt_pause(const settler *s, const frontier_event *e)
{
    usec age = MAX(s->env->wall - e->paused.at - CLOCK_SKEW, 0), hold = e->paused.pace.hold_until;
    url u = {.host = e->paused.name};
    if (env_holds(s->env, env_host_id(s->env, &u))) /* A holder knows better than its own echo. */
        return;
    host *h = hosts_make(s->urls->hosts, &u);
    pace *own = &h->record.pace;
    own->crawl_delay = e->paused.pace.crawl_delay;
    own->backoff = age < BACKOFF_LIFE ? e->paused.pace.backoff : 0;
    own->hold_until = MAX(own->hold_until, hold > age ? s->env->now + hold - age : 0);
    hosts_touch(s->urls->hosts, h);
}

static void adopt_bytes(const settler *s, const frontier_event *e)
{
    host *h = hosts_find(s->urls->hosts, e->counted.counter.owner);
    if (h)
        hosts_raise_bytes(s->urls->hosts, h, e->counted.value);
}

static void adopt_count(const settler *s, const frontier_event *e)
{
    if (is_domain_share(e->counted.counter))
        domain_raise(s->env->txn, e->counted.counter, e->counted.value);
}

static void adopt_root(const settler *s, const frontier_event *e)
{
    scope_add_root(s->env, e->root.key, e->root.domain);
}

static void adopt_robots(const settler *s, const frontier_event *e)
{
    robots_take_event(s->robots, e);
}

static void adopt_part(const settler *s, const frontier_event *e)
{
    parts_take_event(s->parts, e);
}

void adopt_event(const settler *s, const frontier_event *e)
{
    static void (*const adopters[EVENT_KINDS])(const settler *, const frontier_event *) = {
        [EVENT_OFFERED] = adopt_offer,
        [EVENT_DONE] = adopt_done,
        [EVENT_SKIPPED] = adopt_skip,
        [EVENT_REVISIT] = adopt_revisit,
        [EVENT_IMPROVED] = adopt_improvement,
        [EVENT_PAUSED] = adopt_pause,
        [EVENT_BYTES] = adopt_bytes,
        [EVENT_COUNTED] = adopt_count,
        [EVENT_ROOT] = adopt_root,
        [EVENT_ASKED] = adopt_robots,
        [EVENT_ANSWERED] = adopt_robots,
        [EVENT_PART_ASKED] = adopt_part,
        [EVENT_PART_ANSWERED] = adopt_part};
    if (adopters[e->kind])
        adopters[e->kind](s, e);
}
