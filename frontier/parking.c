#include "frontier/parking.h"

#include "base/log.h"
#include "storage/lookup.h"
#include "url/host.h"

#define LONGEST_RETRY_WAIT (10 * MINUTE)
#define LONG_RUN_OF_FAILURES 10
#define LONG_RUN_OF_REFUSALS 25 /* A folder of forbidden pages is common, and is no ban. */
#define RUN_OF_STAND_INS 5      /* More than the tries of one page, which may be guarded by itself. */
#define FIRST_PARKING MINUTE
#define LONGEST_PARKING DAY
#define OFFLINE_PROBE (5 * SECOND)
#define LONGEST_OFFLINE_WAIT HOUR
#define MOST_NOTICES 10
#define MOST_UNTAKEN_PARKINGS 100000

usec retry_wait(uint32_t failures)
{
    return MIN(SECOND << (MIN(MAX(failures, 1), 20) - 1), LONGEST_RETRY_WAIT);
}

/* Knocking on a door that was never reached harms no one, and the user may have mended the cause. */
static bool is_pardoned(const frontier_env *env, const origin_record *o)
{
    return (failure_is_unreached(o->trouble) || o->trouble == FAILURE_SIGNED_OUT) &&
           (int64_t)o->parked_in_run != env->run;
}

bool origin_is_parked(const frontier_env *env, const origin_record *o)
{
    return (o->flags & ORIGIN_PARKED) && o->wait_until > env->now && !is_pardoned(env, o);
}

usec origin_ready_at(const frontier_env *env, const origin_record *o)
{
    return (o->flags & ORIGIN_PARKED) && is_pardoned(env, o) ? 0 : o->wait_until;
}

void origin_wait_until(host_cache *hosts, host *h, uint32_t origin, usec time)
{
    origin_record *o = host_origin(&h->record, origin);
    o->flags &= ~(unsigned)ORIGIN_PARKED;
    o->wait_until = time;
    hosts_touch(hosts, h);
}

void parking_note_contact(parking *p)
{
    if (p->is_offline)
        say("the network is back");
    p->is_offline = false;
    p->last_reply_at = p->env->now;
}

void parking_note_reply(parking *p, host *h, uint32_t origin, bool is_healthy)
{
    origin_record *o = host_origin(&h->record, origin);
    o->flags |= ORIGIN_ANSWERED;
    if (is_healthy) {
        if (o->flags & ORIGIN_PARKED) /* It was tried before its time, and has recovered. */
            o->wait_until = 0;
        o->flags &= ~(unsigned)ORIGIN_PARKED;
        o->failures = o->parkings = o->issuers_asked = 0;
        o->trouble = FAILURE_NONE;
        o->trouble_with_robots = false;
    }
    hosts_touch(p->hosts, h);
}

bool parking_fallback(const parking *p, const host *h, uint32_t origin, span target, buf *out)
{
    const origin_record *o = host_origin(&h->record, origin);
    const char *name = h->record.name;
    bool lacks_address = o->trouble == FAILURE_NO_ADDRESS;
    if ((o->flags & ORIGIN_ANSWERED) || !(o->flags & ORIGIN_HTTPS) || !failure_is_unreached(o->trouble) ||
        p->is_offline || o->trouble == FAILURE_DNS || o->trouble == FAILURE_PRIVATE ||
        (lacks_address && (o->flags & ORIGIN_WWW)))
        return false;
    buf text = {0};
    buf_printf(&text, "%s://%s%s", lacks_address ? "https" : "http",
               lacks_address || (o->flags & ORIGIN_WWW) ? "www." : "", name);
    if (o->port != 443)
        buf_printf(&text, ":%u", o->port);
    buf_add(&text, target);
    out->len = 0;
    bool ok = url_parse(buf_span(&text), NULL, NULL, out) == URL_OK;
    buf_free(&text);
    return ok;
}

static bool head_has_fallback(parking *p, const host *h, uint32_t origin)
{
    scan queue = queue_scan(h->node.key, origin, 0);
    queue_entry entry;
    buf other = {0};
    bool has = scan_next(p->env->txn, &queue) && queue_entry_decode(queue.value, &entry) &&
               (entry.discovery.flags & FOUND_GUESSED) &&
               parking_fallback(p, h, origin, entry.target, &other);
    buf_free(&other);
    return has;
}

static void add_news(parking *p, const host *h, span detail)
{
    if (json_array_size(p->news) < MOST_UNTAKEN_PARKINGS)
        json_array_append_new(p->news, json_pack("{soso}", "host", json_text(span_of(h->record.name)),
                                                 "detail", json_text(detail)));
}

void parking_note_long_pause(parking *p, const host *h, usec pause)
{
    buf text = {0};
    buf_printf(&text, "%s is parked: it asks for a pause of %s, which is more than --max-wait",
               h->record.name, format_duration(pause).text);
    add_news(p, h, buf_span(&text));
    buf_free(&text);
}

static void park(parking *p, host *h, uint32_t origin, span detail)
{
    origin_record *o = host_origin(&h->record, origin);
    usec rest = MIN(FIRST_PARKING << MIN(2 * o->parkings, 16), LONGEST_PARKING);
    uint64_t was_parked_in = o->parked_in_run;
    o->flags |= ORIGIN_PARKED;
    o->wait_until = p->env->now + rest;
    o->parked_in_run = (uint64_t)p->env->run;
    o->parkings++;
    o->failures = 0;
    if (o->parkings > 1 && p->notices && o->parked_in_run == was_parked_in)
        return;
    buf text = {0};
    origin_add_text(&h->record, origin, &text);
    buf_add_text(&text, " is parked: ");
    origin_add_trouble(o, &text);
    add_news(p, h, buf_span(&text));
    if (++p->notices <= MOST_NOTICES)
        say("%s%s%.*s", buf_text(&text), detail.len ? ": " : "", SPAN_ARG(detail));
    if (p->notices == MOST_NOTICES)
        say("no more parked sites are announced; tiptoe status lists them");
    buf_free(&text);
}

/* An origin that used to answer has failed twice, and nothing at all has answered in between: then it
 * is our own network that is gone. Parking every origin for that would end the crawl. */
static bool is_network_down(parking *p, origin_record *o)
{
    bool is_silent = o->failed_at > p->last_reply_at;
    o->failed_at = p->env->now;
    if (failure_blame(o->trouble) != BLAME_NETWORK || !p->last_reply_at ||
        p->env->now > p->last_reply_at + LONGEST_OFFLINE_WAIT)
        return false;
    if (!p->is_offline && is_silent && (o->flags & ORIGIN_ANSWERED)) {
        say("nothing answers (%s), so the network seems to be down. Waiting for it for up to an hour; no URL "
            "is lost",
            o->trouble == FAILURE_DNS ? "no DNS" : "no route, or no reply to connecting");
        p->is_offline = true;
    }
    return p->is_offline;
}

static uint32_t failures_allowed(const parking *p, const origin_record *o)
{
    bool has_answered = o->flags & ORIGIN_ANSWERED;
    if (o->trouble == FAILURE_PRIVATE || o->trouble == FAILURE_CERTIFICATE ||
        o->trouble == FAILURE_RENEGOTIATION || (o->trouble == FAILURE_NO_ADDRESS && !has_answered))
        return 0;
    if (failure_is_unreached(o->trouble))
        return (uint32_t)MAX(p->env->settings->retries, has_answered ? 2 : 0);
    if (o->trouble_with_robots)
        return (uint32_t)p->env->settings->retries;
    if (failure_is_stand_in(o->trouble))
        return (uint32_t)MAX(RUN_OF_STAND_INS - 1, p->env->settings->retries + 1);
    return (o->status == 403 ? LONG_RUN_OF_REFUSALS
                             : (uint32_t)MAX(LONG_RUN_OF_FAILURES, p->env->settings->retries + 2)) -
           1;
}

void parking_note_trouble(parking *p, host *h, uint32_t origin, const fetch_record *outcome, bool with_robots)
{
    origin_record *o = host_origin(&h->record, origin);
    failure trouble = outcome->failure ? outcome->failure : FAILURE_STATUS;
    hosts_touch(p->hosts, h);
    if (trouble == FAILURE_RESOURCES)
        origin_wait_until(p->hosts, h, origin, p->env->now + SECOND);
    if (failure_blame(trouble) == BLAME_NOBODY)
        return;
    if (failure_is_unreached(trouble) != failure_is_unreached(o->trouble))
        o->failures = 0;
    o->trouble = trouble;
    o->status = outcome->status;
    o->trouble_with_robots = with_robots;
    if (is_network_down(p, o))
        origin_wait_until(p->hosts, h, origin, p->env->now + OFFLINE_PROBE);
    else if (head_has_fallback(p, h, origin))
        return;
    else if (++o->failures > failures_allowed(p, o))
        park(p, h, origin, outcome->detail);
    else if (failure_is_unreached(trouble) || with_robots) /* A page's own retry waits in the queue. */
        origin_wait_until(p->hosts, h, origin, p->env->now + retry_wait(o->failures));
}

bool parking_release(parking *p, host *h)
{
    bool was_parked = false;
    for (uint32_t i = 0; i < host_origin_count(&h->record); i++) {
        if (host_origin(&h->record, i)->flags & ORIGIN_PARKED) {
            origin_wait_until(p->hosts, h, i, 0);
            was_parked = true;
        }
    }
    if (was_parked)
        hosts_wake(p->hosts, h);
    return was_parked;
}
