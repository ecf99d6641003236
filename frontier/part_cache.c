#include "frontier/part_cache.h"

#include "frontier/freshness.h"

void part_cache_start(part_cache *c)
{
    c->run_began = c->env->now;
    c->last_before_run = c->versions->last_fetch;
}

/* Scripts and styles that say nothing hold for the run; but a run may last for months. */
static usec lifetime_for(const part_cache *c, const job *j, const fetch_record *reply, bool is_of_this_run)
{
    usec stated = freshness_of(reply->response), refresh = c->env->settings->refresh_least;
    if (j->part.is_post)
        return 0;
    return stated != FRESHNESS_UNSTATED        ? stated
           : j->part.is_code && is_of_this_run ? MIN(refresh ? refresh : DAY, DAY)
                                               : 0;
}

bool part_cache_answer(const part_cache *c, job *j)
{
    known_url k;
    fetch_record stored;
    if (!url_find(c->versions->urls, url_key_in(j->host, &j->url), &k) ||
        !fetch_record_get(c->env->txn, k.record.current, &stored) || !fetch_keeps_body(&stored) ||
        (j->part.is_cross_site && (stored.marks & MARK_SIGNED_IN)) ||
        !suits_request(stored.response, stored.request, buf_span(&j->headers)))
        return false;
    usec checked = k.record.checked_at * SECOND;
    j->part.fresh_for =
        checked - c->env->now +
        lifetime_for(c, j, &stored, k.record.current > c->last_before_run || checked > c->run_began);
    return j->part.fresh_for > 0 && versions_fill_job(c->versions, k.record.current, j);
}

void part_cache_store(const part_cache *c, job *j)
{
    url_states *urls = c->versions->urls;
    known_url k;
    url_find(urls, url_key_in(j->host, &j->url), &k);
    j->part.fresh_for = lifetime_for(c, j, &j->record, true);
    bool is_concluded = url_is_concluded(&k.record);
    /* One that is queued, or is a page, has turns of its own. */
    if (k.record.state == URL_QUEUED || (is_concluded && !(k.record.flags & FOUND_AS_ASSET)))
        return;
    discovery found = {is_concluded ? k.record.flags : FOUND_AS_ASSET | FOUND_AS_PART, j->discovery.depth,
                       .via_url = buf_span(&j->part.page_url)};
    url_queue(urls, is_concluded ? STEP_REQUEUE : STEP_ADMIT, &k, k.record.visit + is_concluded, &j->url,
              &(queue_entry){found});
    fetch_record record;
    uint64_t number = versions_store(c->versions, j, &k, &found, &record);
    if (number && !record.location.len)
        outlinks_offer(c->routes, c->versions, number, &record, &j->url, buf_span(&j->links));
    versions_tell_done(c->env, &k, number ? number : k.record.current);
}
