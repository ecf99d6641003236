#include "frontier/feed.h"

#include "base/headers.h"
#include "frontier/revisits.h"
#include "frontier/traps.h"
#include "storage/lookup.h"

#include <utlist.h>

/* Other hosts must not wait for a long run of either. */
#define SKIPS_A_FEED 1000
#define POSTPONED_A_FEED 1000

typedef struct {
    uint32_t origin;
    uint64_t position;
    queue_entry entry;
} head;

static uint64_t *position_of(feed_cursor *cursor, uint32_t origin)
{
    while (BUF_COUNT(cursor->positions, uint64_t) <= origin)
        buf_add_zeros(&cursor->positions, sizeof(uint64_t));
    return BUF_ITEMS(cursor->positions, uint64_t) + origin;
}

/* The host has one queue, kept by origin so that one can be parked. Its head is the oldest of theirs. */
static bool find_head(const frontier_env *env, const host *h, feed_cursor *cursor, head *out)
{
    bool found = false;
    for (uint32_t i = 0; i < host_origin_count(&h->record); i++) {
        const origin_record *o = host_origin(&h->record, i);
        if (!o->queued || o->awaits_robots || origin_ready_at(env, o) > env->now)
            continue;
        scan queue = queue_scan(h->node.key, i, *position_of(cursor, i));
        if (!scan_next(env->txn, &queue)) {
            if (!*position_of(cursor, i)) /* The count says that there is one. */
                txn_mark_damaged(env->txn);
            continue;
        }
        head next = {.origin = i, .position = queue_key_position(scan_key(&queue))};
        if (!queue_entry_decode(queue.value, &next.entry))
            txn_mark_damaged(env->txn);
        else if (!found || next.position < out->position)
            *out = next;
        found = true;
    }
    return found && !txn_failed(env->txn);
}

static job *take_queued(const feeder *f, host *h, feed_cursor *cursor, uint64_t *position)
{
    head next = {0};
    bool found;
    while ((found = find_head(f->env, h, cursor, &next)) && next.entry.not_before > f->env->now)
        origin_wait_until(f->urls->hosts, h, next.origin, next.entry.not_before);
    if (!found)
        return NULL;
    buf origin = {0};
    origin_add_text(&h->record, next.origin, &origin);
    job *j = job_new(JOB_PAGE, buf_span(&origin), next.entry.target);
    buf_free(&origin);
    if (!j) {
        txn_mark_damaged(f->env->txn);
        return NULL;
    }
    j->origin = next.origin;
    j->attempts = next.entry.attempts;
    j->discovery = next.entry.discovery;
    *position = next.position;
    return j;
}

static void add_condition(job *j, span headers, const char *validator, const char *condition)
{
    span value = span_first(headers_get(headers, validator), KIB);
    if (value.len && !span_has(value, '\r') && !span_has(value, '\0'))
        buf_printf(&j->headers, "%s: %.*s\r\n", condition, SPAN_ARG(value));
    j->is_conditional = j->headers.len;
}

/* As browsers do by default: the whole URL within its origin, only the origin to others, and nothing from
 * https to http. */
static void add_referer(txn *t, job *j)
{
    discovery step = j->discovery;
    fetch_record before;
    for (int i = 0; i < MOST_REDIRECTS && fetch_record_get(t, step.via, &before) && before.location.len; i++)
        step = before.discovery;
    url from;
    if (!url_view(discovery_source(t, &step), &from) || (from.https && !j->url.https))
        return;
    span shown = span_equal(from.origin, j->url.origin) && from.text.len <= 4 * KIB
                     ? from.text
                     : span_first(from.text, from.origin.len + 1);
    buf_printf(&j->headers, "Referer: %.*s\r\n", SPAN_ARG(shown));
}

static job *revisit_job(txn *t, const host *h, const url_record *r)
{
    fetch_record last;
    job *j = r->revisit_at && fetch_record_get(t, url_record_shown(r), &last)
                 ? job_new(JOB_PAGE, last.url, SPAN(""))
                 : NULL;
    if (!j || (j->origin = origin_of_url(&h->record, &j->url)) == NO_ORIGIN) {
        job_free(j);
        txn_mark_damaged(t);
        return NULL;
    }
    j->is_revisit = true;
    j->attempts = r->revisit_attempts;
    j->discovery =
        (discovery){r->flags & ~(unsigned)FOUND_GUESSED, r->depth, last.discovery.hops, last.discovery.via};
    j->discovery.via_url = last.discovery.via_url;
    j->was_page = r->holds >= HOLDS_PAGE;
    j->page.was_rendered = r->scripts == SCRIPTS_RUN;
    buf_add(&j->page.last_notes, last.render_notes);
    /* The browser needs the body, and the same shell may show new data. */
    bool may_render =
        h->settings.render == RENDER_ALWAYS || (h->settings.render && (r->scripts || last.location.len));
    if (r->current && status_is_success(last.status) && !j->attempts && !may_render) {
        add_condition(j, last.response, "etag", "If-None-Match");
        add_condition(j, last.response, "last-modified", "If-Modified-Since");
    }
    return j;
}

static job *take_revisit(const feeder *f, host *h, feed_cursor *cursor)
{
    usec now = f->env->now;
    for (int i = 0; i < POSTPONED_A_FEED && h->record.next_revisit && h->record.next_revisit <= now; i++) {
        scan ahead = cursor->revisits;
        known_url k;
        if (!scan_next(f->env->txn, &ahead) || revisit_key_split(scan_key(&ahead), &k.key) * SECOND > now)
            return NULL;
        url_find(f->urls, k.key, &k);
        job *j = revisit_job(f->env->txn, h, &k.record);
        const origin_record *o = j ? host_origin(&h->record, j->origin) : NULL;
        if (o && !o->awaits_robots && origin_ready_at(f->env, o) <= now) {
            cursor->revisits = ahead;
            return j;
        }
        job_free(j);
        if (!o || o->awaits_robots)
            return NULL;
        revisit_at(f->urls, &k, origin_ready_at(f->env, o));
        hosts_wake(f->urls->hosts, h);
    }
    return NULL;
}

/* New URLs and revisits take turns, so that neither starves. */
static job *take_next(const feeder *f, host *h, feed_cursor *cursor, bool has_budget, uint64_t *position)
{
    job *j = cursor->revisit_is_next || !has_budget ? take_revisit(f, h, cursor) : NULL;
    if (!j && has_budget && !(j = take_queued(f, h, cursor, position)) && !cursor->revisit_is_next)
        j = take_revisit(f, h, cursor);
    if (!j)
        return NULL;
    cursor->revisit_is_next = !j->is_revisit;
    j->host = h->node.key;
    if (j->discovery.flags & FOUND_AS_ASSET)
        add_referer(f->env->txn, j);
    j->host_gave_pages = h->record.pages;
    j->was_signed_in = h->record.flags & HOST_SIGNED_IN;
    j->discovery.via_url = SPAN("");
    j->page.mode = j->page.was_rendered || j->url.route.len ? (render_mode)h->settings.render
                                                            : renders_mode(f->renders, h);
    j->is_probe = rules_only_probe(f->env, &j->url, &j->discovery);
    j->page.mode = j->is_probe ? RENDER_NEVER : j->page.mode;
    j->turn.expires = permission_expiry(h, j->origin);
    return j;
}

static void skip_job(const feeder *f, const job *j, verdict v)
{
    known_url k;
    buf text = {0};
    offer o;
    if (url_find(f->urls, url_key_in(j->host, &j->url), &k) &&
        (j->is_revisit || k.record.state == URL_QUEUED) && url_recall(f->urls, &k, &text, &o))
        url_skip_at_turn(f->urls, &k, &o.url, (skip_entry){v.reason, v.detail, o.discovery});
    else
        txn_mark_damaged(f->env->txn);
    buf_free(&text);
}

/* False if the URL has been skipped, or must wait for robots.txt. */
static bool take_turn(const feeder *f, host *h, const job *j)
{
    buf detail = {0};
    verdict v = rules_judge(f->env, &j->url, &j->discovery);
    offer other = {.discovery = j->discovery};
    if (!v.reason && (j->discovery.flags & FOUND_GUESSED) &&
        parking_fallback(f->robots->parking, h, j->origin, j->url.target, &detail) &&
        url_view(buf_span(&detail), &other.url)) {
        v = (verdict){SKIP_FALLBACK, buf_span(&detail)};
        offers_bring(f->robots->routes, &other);
    }
    if (!v.reason && !j->is_revisit && traps_is_barren(f->urls, &j->url, &j->discovery))
        v.reason = SKIP_TRAP_DUPLICATES;
    bool lacks_rules = !v.reason && j->turn.expires <= f->env->now;
    if (lacks_rules)
        robots_request(f->robots, h, j->origin);
    else if (!v.reason)
        v = permission_judge(f->robots->permissions, h, j->origin, &j->url, &detail);
    if (v.reason)
        skip_job(f, j, v);
    buf_free(&detail);
    return !lacks_rules && !v.reason;
}

/* The stored fetch that can stand for a request: a shell from before --render was turned on, or the page that
 * a new route belongs to. */
static uint64_t stored_shell_for(const feeder *f, const job *j)
{
    url shell;
    known_url k;
    if (!j->page.mode || !(j->is_revisit || j->url.route.len) ||
        !url_view(j->is_revisit ? j->url.text : url_without_route(&j->url), &shell) ||
        !url_find(f->urls, url_key_in(j->host, &shell), &k) || k.record.holds < HOLDS_PAGE)
        return 0;
    return !j->is_revisit || k.record.renders_stored ? k.record.current : 0;
}

static bool goes_straight_to_browser(const feeder *f, host *h, job *j)
{
    if (!versions_fill_job(f->versions, stored_shell_for(f, j), j))
        return false;
    j->is_html = true;
    j->record.fetched_at = f->env->wall;
    j->page.reason =
        j->is_revisit ? "it was stored before --render was turned on" : "it is a route of a rendered page";
    renders_begin(f->renders, h, j);
    return true;
}

static job *take_pages(const feeder *f, host *h, feed_cursor *cursor, int64_t room, int64_t budget)
{
    job *jobs = NULL, *j;
    uint64_t position = 0;
    for (int skipped = 0; room > 0 && host_render_room(h) > 0 && !urgent_count(f->robots->urgent, h) &&
                          (j = take_next(f, h, cursor, budget > 0, &position));) {
        bool is_rendering = renders_have(f->renders, j), goes = !is_rendering && take_turn(f, h, j);
        if ((goes || is_rendering) && !j->is_revisit)
            *position_of(cursor, j->origin) = position + 1;
        if (goes) {
            budget -= !j->is_revisit;
            room--;
            if (!goes_straight_to_browser(f, h, j))
                DL_APPEND(jobs, j);
            continue;
        }
        job_free(j);
        if (++skipped == SKIPS_A_FEED) {
            hosts_wake(f->urls->hosts, h);
            break;
        }
    }
    return jobs;
}

/* A seed that is written as a private address opens that host and port alone. */
static bool origin_may_be_private(const settings *s, const host *h, const url *u)
{
    BUF_EACH (h->record.origins, const origin_record, o)
        if ((o->flags & ORIGIN_OPENED) && o->port == u->port)
            return true;
    return s->allow_private;
}

/* Credentials never go to another port than the user named, nor unencrypted unless the user wrote http. */
static bool origin_may_log_in(const host *h, const url *u)
{
    BUF_EACH (h->record.origins, const origin_record, o)
        if ((o->flags & ORIGIN_NAMED) && o->port == u->port && (u->https || !(o->flags & ORIGIN_HTTPS)))
            return true;
    return u->https && u->port == 443;
}

job *feed_host(const feeder *f, host *h, feed_cursor *cursor, int64_t room, int64_t budget)
{
    job *jobs = take_pages(f, h, cursor, room, budget), *j;
    /* Reading the rules may have changed the host's pause. A read that failed looks like no rules. */
    if (h->needs_recall || txn_failed(f->env->txn)) {
        job_free_list(jobs);
        return NULL;
    }
    if ((j = urgent_take(f->robots->urgent, h)))
        DL_APPEND(jobs, j);
    DL_FOREACH (jobs, j) {
        j->allow_private = origin_may_be_private(f->env->settings, h, &j->url);
        j->may_log_in = origin_may_log_in(h, &j->url) && !j->part.is_cross_site;
        j->turn.depth = j->discovery.depth;
        j->turn.is_retry = j->attempts;
    }
    return jobs;
}
