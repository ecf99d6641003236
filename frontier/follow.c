/* Offers what a stored fetch leads to: its redirect, or its links. */
#include "frontier/journal.h"

#include "parser/links.h"

/* So many links may need several transactions. A chore then stands for those that are still to come. */
#define MANY_LINK_BYTES (64 * KIB)
/* A sitemap within a sitemap, or a style within a style, counts as this many hops, which ends the nesting. */
#define NESTING_HOPS 4

static bool is_in_own_chain(frontier *f, const fetch_record *r, const url_key *key, bool *is_respelt)
{
    fetch_record step = *r;
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        *is_respelt = !span_equal(step.url, r->location);
        if (url_has_key(step.url, key))
            return true;
        if (!step.discovery.hops || !fetch_record_get(f->txn, step.discovery.via, &step))
            break;
    }
    return false;
}

/* Gives a URL that redirected one more try, spelt as the redirect spells it. */
void follow_retry(frontier *f, const url_key *key, const url *target)
{
    url_record r;
    buf text = {0};
    url first;
    queue_entry entry = {.target = target->target};
    if (ledger_find(f, key, &r) && r.state == URL_FETCHED && !(r.flags & FOUND_TRIED_TWICE) &&
        ledger_recall(f, key, &r, &text, &first, &entry.discovery)) {
        entry.discovery.flags |= FOUND_TRIED_TWICE;
        r.visit++;
        ledger_queue(f, key, &r, target, &entry);
    }
    buf_free(&text);
}

static void follow_redirect(frontier *f, uint64_t number, const fetch_record *r, const url *u)
{
    unsigned flags =
        r->discovery.flags & (FOUND_MOVED | FOUND_AS_SITEMAP | FOUND_AS_ASSET | FOUND_COOKIE_SET);
    offer o = {.discovery = {flags | (r->discovery.flags & FOUND_AS_SEED ? FOUND_MOVED : 0),
                             r->discovery.depth, r->discovery.hops + 1, number},
               .from = u};
    if (!url_view(r->location, &o.url))
        return;
    url_key key = url_key_of(&o.url);
    /* A chain that comes back is a check for cookies if it has set one. One that comes back with
     * only a session id added, or a tracking parameter gone, has not been to that URL yet. */
    bool is_respelt;
    if (is_in_own_chain(f, r, &key, &is_respelt) && (is_respelt || (flags & FOUND_COOKIE_SET)))
        follow_retry(f, &key, &o.url);
    else
        frontier_admit(f, &o);
}

static discovery discovery_of_link(const discovery *page, unsigned link_flags)
{
    discovery l = {.depth = page->depth};
    if (link_flags & (LINK_ASSET | LINK_SITEMAP)) {
        l.flags = link_flags & LINK_ASSET ? FOUND_AS_ASSET : FOUND_AS_SITEMAP;
        l.hops = page->flags & l.flags ? page->hops + NESTING_HOPS : 0;
        return l;
    }
    l.flags = link_flags & LINK_NOFOLLOW ? FOUND_NOFOLLOW : 0;
    l.depth += !(page->flags & FOUND_AS_SITEMAP);
    return l;
}

/* `number` is the page's in the log, or 0. */
static void offer_link(frontier *f, wire *links, const url *page, const discovery *page_discovery,
                       uint64_t number)
{
    found_link link = link_decode(links);
    offer o = {
        .discovery = discovery_of_link(page_discovery, link.flags), .from = page, .modified = link.modified};
    o.discovery.via = number;
    o.discovery.via_url = number ? SPAN("") : page->text;
    if (url_view(link.url, &o.url) &&
        (!(page_discovery->flags & FOUND_AS_ASSET) || (link.flags & LINK_ASSET)))
        frontier_admit(f, &o);
}

void follow_links_of(frontier *f, const job *j)
{
    for (wire in = {buf_span(&j->links), false}; wire_more(&in); frontier_checkpoint(f))
        offer_link(f, &in, &j->url, &j->discovery, 0);
}

void follow_fetch(frontier *f, uint64_t number, const fetch_record *r, const url *u, span links)
{
    if (r->location.len) {
        follow_redirect(f, number, r, u);
        return;
    }
    if (r->discovery.flags & FOUND_MOVED)
        scope_add_landing(f, u, &r->discovery);
    /* Its robots.txt may have been read while the host was out of scope, and its sitemaps passed over. */
    host *h = host_for(f, u);
    bool is_first_page = fetch_is_page(r) && h->record.pages == 1 && !(h->record.flags & HOST_SEEDED);
    if ((r->discovery.flags & FOUND_MOVED) || is_first_page)
        robots_offer_sitemaps(f, h, host_origin_for(f, h, u));
    bool is_long = links.len > MANY_LINK_BYTES;
    if (is_long)
        chore_follow(f, number, true);
    for (wire in = {links, false}; wire_more(&in);) {
        offer_link(f, &in, u, &r->discovery, number);
        if (is_long)
            frontier_checkpoint(f);
    }
    if (is_long)
        chore_follow(f, number, false);
}

void follow_stored_fetch(frontier *f, uint64_t number)
{
    span bytes;
    buf copy = {0}, body = {0}, links = {0};
    txn_get_numbered(f->txn, TABLE_LOG, number, &bytes);
    buf_add(&copy, bytes);
    fetch_record r;
    url_record now;
    document doc = {.robots_token = f->settings->token};
    if (fetch_record_decode(buf_span(&copy), &r) && url_view(r.url, &doc.url)) {
        url_key key = url_key_of(&doc.url);
        ledger_find(f, &key, &now);
        r.discovery.flags = now.flags;
        r.discovery.depth = now.depth;
        if (status_is_success(r.status) && frontier_load_body(f, &r, &body)) {
            doc = (document){
                doc.url,         r.response, r.media_type, buf_span(&body), now.flags & FOUND_AS_SITEMAP,
                doc.robots_token};
            links_find(
                &doc,
                &(link_sink){.found = link_encode, .context = &links, .wants_assets = f->settings->assets});
        }
        buf_free(&body);
        follow_fetch(f, number, &r, &doc.url, buf_span(&links));
        if (now.state == URL_FETCHED &&
            now.current == number) /* A crash may have come before this was said. */
            journal_done(f, &key, &now, number);
    }
    buf_free(&copy);
    buf_free(&links);
}
