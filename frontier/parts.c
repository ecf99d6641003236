#include "frontier/parts.h"

#include "frontier/part_relay.h"
#include "frontier/waiting_hosts.h"
#include "schedule/politeness.h"
#include "url/logins.h"

#include <utlist.h>

/* The holder of a host may die before it answers, and the next one must then be asked. */
#define ASK_HOLDER_EVERY (20 * SECOND)
#define MOST_ASKINGS 30
/* How long a page waits for the pause of another site. */
#define LONGEST_CROSS_SITE_WAIT MINUTE

/* A job that has this for its time has been given its answer. */
#define ANSWERED 0

static usec refuse(job *j, const char *why, span detail)
{
    buf_printf(&j->part.refusal, "%s%s%.*s", why, detail.len ? ": " : "", SPAN_ARG(detail));
    return ANSWERED;
}

/* What holds up the page's own host holds up the page, which then stays queued. Another host's part is left
 * out. */
static usec give_up(job *j, const char *why)
{
    if (j->host != j->part.page_host)
        return refuse(j, why, SPAN(""));
    j->record.failure = FAILURE_WITHDRAWN;
    return ANSWERED;
}

static void deliver(page_parts *p, job *j)
{
    if (!j->part.is_relayed) {
        p->port->take(p->port->context, j);
        return;
    }
    if (j->record.failure != FAILURE_WITHDRAWN)
        relay_answer(p->env, j);
    job_free(j);
}

static usec ask_holder(page_parts *p, job *j)
{
    if (j->attempts++ == MOST_ASKINGS) {
        j->record.failure = FAILURE_TIMEOUT;
        return ANSWERED;
    }
    relay_ask(p->env, j);
    return j->part.not_before = p->env->now + ASK_HOLDER_EVERY;
}

static const char *obstacle_of(const page_parts *p, const job *j, const host *h)
{
    const frontier_env *env = p->env;
    usec wait = pace_ready_at(&h->record.pace, h->settings.delay) - env->now;
    if (h->settings.paused)
        return "its host is paused";
    if (host_asks_too_much(env, h) ||
        (j->part.is_cross_site && wait > MAX(LONGEST_CROSS_SITE_WAIT, h->settings.delay)))
        return "its host asks for too long a pause";
    return !j->part.is_for_revisit && (int64_t)h->record.bytes >= env->settings->max_host_bytes
               ? "its host has given its --max-host-bytes"
               : NULL;
}

static usec send_if_allowed(page_parts *p, job *j, host *h)
{
    buf rule = {0};
    verdict v = permission_judge(p->robots->permissions, h, j->origin, &j->url, &rule);
    if (v.reason)
        refuse(j, skip_help(v.reason), v.detail);
    buf_free(&rule);
    if (v.reason)
        return ANSWERED;
    if (h->needs_recall) /* Reading the rules has changed its pause. */
        return p->env->now;
    DL_DELETE(p->waiting, j);
    j->turn.expires = permission_expiry(h, j->origin);
    h->has_part_out = true;
    urgent_add(p->robots->urgent, h, j, false);
    return NEVER;
}

static usec try_on_host(page_parts *p, job *j, host *h)
{
    const frontier_env *env = p->env;
    const char *obstacle = obstacle_of(p, j, h);
    if (obstacle)
        return give_up(j, obstacle);
    j->origin = hosts_make_origin(p->robots->hosts, h, &j->url);
    const origin_record *o = host_origin(&h->record, j->origin);
    if (origin_is_parked(env, o)) {
        bool is_own =
            span_starts(buf_span(&j->part.page_url), span_first(j->url.text, j->url.origin.len + 1));
        j->record.failure = is_own ? FAILURE_WITHDRAWN : o->trouble;
        return ANSWERED;
    }
    if (o->awaits_robots || origin_ready_at(env, o) > env->now)
        return o->awaits_robots ? NEVER : origin_ready_at(env, o);
    if (permission_expiry(h, j->origin) > env->now)
        return send_if_allowed(p, j, h);
    robots_request(p->robots, h, j->origin);
    return env->now;
}

/* Gives when to try again, or ANSWERED. */
static usec try_part(page_parts *p, job *j)
{
    const frontier_env *env = p->env;
    bool is_held = env_holds(env, j->host);
    if (p->is_draining || (j->part.is_relayed && !is_held) ||
        (!j->part.is_for_revisit && !j->part.is_relayed &&
         span_is(span_of(budgets_spent(p->budgets)), "max-bytes"))) {
        j->record.failure = FAILURE_WITHDRAWN;
        return ANSWERED;
    }
    const host *known = hosts_peek(p->robots->hosts, j->host);
    if (j->part.not_before > env->now || (known && known->has_part_out))
        return j->part.not_before > env->now ? j->part.not_before : NEVER;
    verdict v = rules_judge(env, &j->url, &(discovery){FOUND_AS_ASSET});
    if (!v.reason && env->settings->has_login && !j->part.is_code && url_signs_out(j->url.target))
        v.reason = SKIP_SIGN_OUT;
    if (v.reason)
        return refuse(j, skip_help(v.reason), v.detail);
    if (part_cache_answer(p->cache, j))
        return ANSWERED;
    return is_held ? try_on_host(p, j, hosts_make(p->robots->hosts, &j->url)) : ask_holder(p, j);
}

usec parts_step(page_parts *p)
{
    usec soonest = NEVER;
    job *j, *next;
    DL_FOREACH_SAFE(p->waiting, j, next)
    {
        usec again = try_part(p, j);
        if (again == ANSWERED) {
            DL_DELETE(p->waiting, j);
            deliver(p, j);
        } else {
            soonest = MIN(soonest, again);
        }
    }
    return soonest;
}

void parts_ask(page_parts *p, job *j)
{
    j->host = env_host_id(p->env, &j->url);
    j->discovery.flags = FOUND_AS_ASSET | FOUND_AS_PART;
    j->is_from_browser = false;
    DL_APPEND(p->waiting, j);
}

void parts_put_back(page_parts *p, host *h, job *j)
{
    h->has_part_out = false;
    job_rewind(j);
    DL_PREPEND(p->waiting, j);
}

/* A request that hangs may be meant to, and a POST that got through may have been carried out. */
static bool is_worth_another_try(const page_parts *p, const job *j)
{
    const fetch_record *r = &j->record;
    return j->attempts < p->env->settings->retries && failure_blame(r->failure) == BLAME_ATTEMPT &&
           r->failure != FAILURE_TIMEOUT && !failure_is_stand_in(r->failure) &&
           (!j->part.is_post || status_is_overload(r->status));
}

void parts_settle(page_parts *p, host *h, job *j)
{
    const fetch_record *r = &j->record;
    bool is_unreached = failure_is_unreached(r->failure),
         is_blameless = r->failure && failure_blame(r->failure) == BLAME_NOBODY;
    h->has_part_out = false;
    if (is_unreached || r->failure == FAILURE_RESOURCES)
        parking_note_trouble(p->robots->parking, h, j->origin, r, false);
    if (is_unreached || is_blameless || is_worth_another_try(p, j)) {
        j->part.not_before = is_unreached || is_blameless ? 0 : p->env->now + retry_wait(++j->attempts);
        parts_put_back(p, h, j);
        return;
    }
    if (!r->failure) {
        parking_note_reply(p->robots->parking, h, j->origin,
                           failure_is_unreached(host_origin(&h->record, j->origin)->trouble));
        part_cache_store(p->cache, j);
    }
    deliver(p, j);
}

void parts_forget_page(page_parts *p, uint64_t page_id)
{
    job *j, *next;
    DL_FOREACH_SAFE(p->waiting, j, next)
    {
        if (j->part.page_id == page_id) {
            DL_DELETE(p->waiting, j);
            job_free(j);
        }
    }
}

void parts_take_event(page_parts *p, const frontier_event *e)
{
    job *j;
    DL_SEARCH_SCALAR(p->waiting, j, part.id, e->part.id);
    if (e->kind == EVENT_PART_ASKED && !j && slots_have(&p->env->held, e->slot % SLOT_COUNT) &&
        (j = relay_read_request(p->env, e))) {
        parts_ask(p, j);
    } else if (e->kind == EVENT_PART_ANSWERED && j && !j->part.is_relayed && relay_read_answer(e, j)) {
        DL_DELETE(p->waiting, j);
        deliver(p, j);
    }
}
