#include "frontier/outlinks.h"

#include "frontier/scope.h"
#include "frontier/traps.h"
#include "parser/content_types.h"

/* A sitemap within a sitemap counts as this many hops, and an asset within an asset as one. That ends the
 * nesting. */
#define NESTING_HOPS 4
#define LONGEST_LOOP 8

static bool is_in_own_chain(txn *t, const fetch_record *r, const url_key *key, bool *is_respelt)
{
    fetch_record step = *r;
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        *is_respelt = !span_equal(step.url, r->location);
        if (url_has_key(step.url, key))
            return true;
        if (!step.discovery.hops || !fetch_record_get(t, step.discovery.via, &step))
            break;
    }
    return false;
}

void outlinks_try_twice(const door *d, url_key key, const url *target)
{
    known_url k;
    buf text = {0};
    offer o;
    if (url_find(d->urls, key, &k) && k.record.state == URL_FETCHED &&
        !(k.record.flags & FOUND_TRIED_TWICE) && url_recall(d->urls, &k, &text, &o)) {
        o.url = *target;
        o.discovery.flags |= FOUND_TRIED_TWICE;
        door_requeue(d, &k, &o);
    }
    buf_free(&text);
}

static void offer_redirect(const offer_routes *routes, uint64_t number, const fetch_record *r)
{
    const discovery *from = &r->discovery;
    unsigned flags = from->flags & (FOUND_MOVED | FOUND_AS_SITEMAP | FOUND_AS_ASSET | FOUND_COOKIE_SET);
    offer o = {.discovery = {flags | (from->flags & FOUND_AS_SEED ? FOUND_MOVED : 0), from->depth,
                             from->hops + 1, number}};
    if (!url_view(r->location, &o.url))
        return;
    url_key key = env_key(routes->env, &o.url);
    /* A chain that comes back is a check for cookies if it has set one. One that comes back with
     * only a session id added, or a tracking parameter gone, has not been to that URL yet. */
    bool is_respelt;
    if (is_in_own_chain(routes->env->txn, r, &key, &is_respelt) && (is_respelt || (flags & FOUND_COOKIE_SET)))
        outlinks_try_twice(routes->door, key, &o.url);
    else
        offers_bring(routes, &o);
}

static discovery discovery_of_link(const discovery *page, unsigned link_flags)
{
    discovery found = {.depth = page->depth};
    if (link_flags & (LINK_ASSET | LINK_SITEMAP)) {
        found.flags = link_flags & LINK_ASSET ? FOUND_AS_ASSET : FOUND_AS_SITEMAP;
        found.hops =
            page->flags & found.flags ? page->hops + (link_flags & LINK_ASSET ? 1 : NESTING_HOPS) : 0;
        return found;
    }
    found.flags = (link_flags & LINK_NOFOLLOW ? FOUND_NOFOLLOW : 0) |
                  (link_flags & LINK_SIGN_OUT ? FOUND_AS_SIGN_OUT : 0);
    found.depth += !(page->flags & FOUND_AS_SITEMAP);
    return found;
}

static bool leads_deeper(const url *page, span links)
{
    span folder = url_folder(page);
    for (wire in = {links, false}; wire_more(&in);) {
        span link = link_decode(&in).url;
        if (span_starts(link, folder) && span_has(span_after(link, folder.len), '/'))
            return true;
    }
    return false;
}

/* Whether a page is a copy of one in a folder above it, which led to it. A token in a form may make each
 * copy's bytes its own. */
static bool repeats_page_above(versions *v, const fetch_record *r, const url *page, span links)
{
    span folder = url_folder(page);
    int steps = r->duplicate_of ? LONGEST_LOOP : r->discovery.depth > 1 && leads_deeper(page, links);
    fetch_record step = *r;
    url above;
    for (int i = 0; i < steps && fetch_record_get(v->env->txn, step.discovery.via, &step); i++)
        if (url_view(step.url, &above) && url_folder(&above).len < folder.len &&
            span_starts(folder, url_folder(&above)) &&
            (r->duplicate_of ? fetch_has_same_content(&step, r)
                             : versions_differ_by_token(v, r->discovery.via, r)))
            return true;
    return false;
}

static void offer_links(const offer_routes *routes, versions *v, uint64_t number, const fetch_record *r,
                        const url *page, span links)
{
    bool is_loop = repeats_page_above(v, r, page, links) && traps_count_loop(routes->env->txn, page);
    for (wire in = {links, false}; wire_more(&in);) {
        found_link link = link_decode(&in);
        offer o = {.discovery = discovery_of_link(&r->discovery, link.flags), .modified = link.modified};
        o.discovery.via = number;
        o.discovery.via_url = number ? SPAN("") : page->text;
        o.discovery.flags |= is_loop && span_starts(link.url, url_folder(page)) ? FOUND_IN_LOOP : 0;
        if (url_view(link.url, &o.url) &&
            (!(r->discovery.flags & FOUND_AS_ASSET) || (link.flags & LINK_ASSET)))
            offers_bring(routes, &o);
    }
}

void outlinks_offer(const offer_routes *routes, versions *v, uint64_t number, const fetch_record *r,
                    const url *u, span links)
{
    if (r->location.len) {
        offer_redirect(routes, number, r);
        return;
    }
    bool has_landed = number && (r->discovery.flags & FOUND_MOVED);
    if (has_landed)
        scope_add_landing(routes->env, u, &r->discovery);
    /* Its robots.txt may have been read while the host was out of scope, and its sitemaps passed over. */
    host_cache *hosts = routes->door->urls->hosts;
    host *h = hosts_make(hosts, u);
    if (has_landed || (fetch_is_page(r) && h->record.pages == 1 && !(h->record.flags & HOST_SEEDED)))
        offers_bring_sitemaps(routes, h, hosts_make_origin(hosts, h, u));
    offer_links(routes, v, number, r, u, links);
}

void outlinks_offer_stored(const offer_routes *routes, versions *v, uint64_t number)
{
    const settings *s = routes->env->settings;
    span bytes;
    buf copy = {0}, body = {0}, links = {0};
    txn_get_numbered(routes->env->txn, TABLE_LOG, number, &bytes);
    buf_add(&copy, bytes);
    fetch_record r;
    known_url k;
    url u;
    if (fetch_record_decode(buf_span(&copy), &r) && url_view(r.url, &u)) {
        url_find(routes->door->urls, url_key_of(&u), &k);
        r.discovery.flags = k.record.flags;
        r.discovery.depth = k.record.depth;
        document doc;
        if (status_is_success(r.status) && !rules_only_probe(routes->env, &u, &r.discovery) &&
            versions_load_page(v, &r, &body, &doc)) {
            doc.robots_token = s->token;
            links_find(&doc, &(link_sink){.found = link_encode,
                                          .context = &links,
                                          .wants_assets = s->assets,
                                          .wants_all = s->checks});
        }
        outlinks_offer(routes, v, number, &r, &u, buf_span(&links));
    }
    buf_free(&copy);
    buf_free(&body);
    buf_free(&links);
}
