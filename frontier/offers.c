#include "frontier/offers.h"

#include "frontier/scope.h"
#include "robots/robots.h"

/* Each has its rows on a page or two, which a commit copies anyway. */
#define SMALL_SLOT 64
#define SMALL_HOST 32

static bool goes_straight_in(const offer_routes *r, const url_key *key, const offer *o)
{
    url_states *urls = r->door->urls;
    const slot_counts *slot = &urls->counts->slots[host_slot(url_key_host(key))];
    if ((o->discovery.flags & (FOUND_AS_SEED | FOUND_MOVED)) || !urls->seen->bloom ||
        (!slot->piled && slot->records < SMALL_SLOT))
        return true;
    const host *h = hosts_peek(urls->hosts, url_key_host(key));
    if (!h || !h->is_active)
        return false;
    /* The records of a host at work are in memory, and a link that is known needs no write. */
    known_url k;
    return (*r->is_crowded ? h->record.next_position < SMALL_HOST
                           : !slot->piled && host_is_short_of_work(h)) ||
           url_find(urls, *key, &k);
}

static admission keep(const offer_routes *r, url_key key, const offer *o)
{
    if (goes_straight_in(r, &key, o))
        return door_admit(r->door, key, o);
    piles_add(r->piles, key, o);
    return (admission){.has_changed = true};
}

/* The same file of seeds comes at each start, so they leave a record. */
static admission pass_on_seed(const offer_routes *r, url_key key, const offer *o)
{
    known_url k;
    bool is_known = url_find(r->door->urls, key, &k);
    if (!is_known)
        url_update(r->door->urls, STEP_ADMIT, &k, (url_record){URL_ELSEWHERE, .flags = o->discovery.flags});
    return (admission){!is_known,
                       !is_known || !(k.record.flags & FOUND_AS_SEED) || k.record.state == URL_SKIPPED,
                       rules_judge(r->env, &o->url, &o->discovery).reason};
}

static admission route(const offer_routes *r, const offer *o)
{
    host_id id = env_host_id(r->env, &o->url);
    bool is_held = env_holds(r->env, id);
    admission result = {.has_changed = true};
    if (is_held || (o->discovery.flags & FOUND_AS_SEED))
        result = (is_held ? keep : pass_on_seed)(r, url_key_in(id, &o->url), o);
    if (result.has_changed)
        env_tell(r->env, &(frontier_event){EVENT_OFFERED, host_slot(id), .offered = {*o, is_held}});
    return result;
}

static void bring_from_robots(const offer_routes *r, span reference, const url *robots_url, discovery found)
{
    buf text = {0};
    offer o = {.discovery = found};
    o.discovery.via_url = robots_url->text;
    if (url_parse(reference, robots_url, NULL, &text) == URL_OK && url_view(buf_span(&text), &o.url))
        route(r, &o);
    buf_free(&text);
}

void offers_bring_sitemaps(const offer_routes *r, host *h, uint32_t origin)
{
    buf source = {0}, sitemaps = {0};
    url base;
    origin_add_robots_url(&h->record, origin, &source);
    url_view(buf_span(&source), &base);
    /* A host that is visited only for an asset, or for one corner, may have sitemaps without end. */
    if ((h->record.flags & HOST_SEEDED) || scope_covers(r->env, &base))
        buf_add(&sitemaps, permission_sitemaps(r->door->permissions, h, origin));
    for (span rest = buf_span(&sitemaps); rest.len;)
        bring_from_robots(r, span_cut(&rest, '\n'), &base, (discovery){FOUND_AS_SITEMAP, 1});
    if (r->env->settings->tdmrep)
        bring_from_robots(r, SPAN(TDMREP_PATH), &base, (discovery){FOUND_AS_ASSET});
    buf_free(&source);
    buf_free(&sitemaps);
}

/* A host's robots.txt may have been read before it had a seed, and its sitemaps passed over. */
static host *awaits_first_seed(const offer_routes *r, const offer *o)
{
    host *h = o->discovery.flags & FOUND_AS_SEED
                  ? hosts_find(r->door->urls->hosts, env_host_id(r->env, &o->url))
                  : NULL;
    return h && !(h->record.flags & HOST_SEEDED) && env_holds(r->env, h->node.key) ? h : NULL;
}

static void note_first_seed(const offer_routes *r, host *h, const offer *o)
{
    uint32_t origin = h ? origin_of_url(&h->record, &o->url) : NO_ORIGIN;
    if (origin != NO_ORIGIN && host_origin(&h->record, origin)->robots_at)
        offers_bring_sitemaps(r, h, origin);
}

admission offers_bring(const offer_routes *r, const offer *o)
{
    host *h = awaits_first_seed(r, o);
    admission result = route(r, o);
    note_first_seed(r, h, o);
    return result;
}

void offers_take(const offer_routes *r, const offer *o)
{
    host *h = awaits_first_seed(r, o);
    keep(r, env_key(r->env, &o->url), o);
    note_first_seed(r, h, o);
}
