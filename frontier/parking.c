/* Origins that fail: when they are tried again, and when they are parked with their URLs intact. */
#include "frontier/core.h"

#include "base/log.h"
#include "url/host.h"

#define LONGEST_RETRY_WAIT (10 * MINUTE)
#define LONG_RUN_OF_FAILURES 10
#define LONG_RUN_OF_REFUSALS 25 /* A folder of forbidden pages is common, and is no ban. */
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
static bool is_pardoned(const frontier *f, const origin_record *o)
{
    return failure_is_unreached(o->trouble) && (int64_t)o->parked_in_run != f->state.run;
}

bool origin_is_parked(const frontier *f, const origin_record *o)
{
    return (o->flags & ORIGIN_PARKED) && o->wait_until > f->now && !is_pardoned(f, o);
}

usec origin_ready_at(const frontier *f, const origin_record *o)
{
    return (o->flags & ORIGIN_PARKED) && is_pardoned(f, o) ? 0 : o->wait_until;
}

void origin_wait_until(frontier *f, host *h, uint32_t origin, usec time)
{
    origin_record *o = host_origin(&h->record, origin);
    o->flags &= ~(unsigned)ORIGIN_PARKED;
    o->wait_until = time;
    host_touch(f, h);
}

void origin_note_reply(frontier *f, host *h, uint32_t origin, bool is_healthy)
{
    origin_record *o = host_origin(&h->record, origin);
    o->flags |= ORIGIN_ANSWERED;
    if (is_healthy) {
        if (o->flags & ORIGIN_PARKED) /* It was tried before its time, and has recovered. */
            o->wait_until = 0;
        o->flags &= ~(unsigned)ORIGIN_PARKED;
        o->failures = o->parkings = 0;
        o->trouble = FAILURE_NONE;
        o->trouble_with_robots = false;
    }
    host_touch(f, h);
}

bool origin_fallback(const frontier *f, const host *h, uint32_t origin, span target, buf *out)
{
    const origin_record *o = host_origin(&h->record, origin);
    const char *name = h->record.name;
    bool lacks_address = o->trouble == FAILURE_NO_ADDRESS;
    if ((o->flags & ORIGIN_ANSWERED) || !(o->flags & ORIGIN_HTTPS) || !failure_is_unreached(o->trouble) ||
        f->is_offline || o->trouble == FAILURE_DNS || o->trouble == FAILURE_PRIVATE ||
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

static bool head_has_fallback(frontier *f, const host *h, uint32_t origin)
{
    scan queue = queue_scan(h->node.key, origin, 0);
    queue_entry entry;
    buf other = {0};
    bool has = scan_next(f->txn, &queue) && queue_entry_decode(queue.value, &entry) &&
               (entry.discovery.flags & FOUND_GUESSED) && origin_fallback(f, h, origin, entry.target, &other);
    buf_free(&other);
    return has;
}

static void park(frontier *f, host *h, uint32_t origin, span detail)
{
    origin_record *o = host_origin(&h->record, origin);
    usec rest = MIN(FIRST_PARKING << MIN(2 * o->parkings, 16), LONGEST_PARKING);
    uint64_t was_parked_in = o->parked_in_run;
    o->flags |= ORIGIN_PARKED;
    o->wait_until = f->now + rest;
    o->parked_in_run = (uint64_t)f->state.run;
    o->parkings++;
    o->failures = 0;
    if (o->parkings > 1 && f->notices && o->parked_in_run == was_parked_in)
        return;
    buf text = {0};
    origin_add_text(&h->record, origin, &text);
    buf_add_text(&text, " is parked: ");
    origin_add_trouble(o, &text);
    if (json_array_size(f->parkings) < MOST_UNTAKEN_PARKINGS)
        json_array_append_new(f->parkings, json_pack("{soso}", "host", json_text(span_of(h->record.name)),
                                                     "detail", json_text(buf_span(&text))));
    if (++f->notices <= MOST_NOTICES)
        say("%s%s%.*s", buf_text(&text), detail.len ? ": " : "", SPAN_ARG(detail));
    if (f->notices == MOST_NOTICES)
        say("no more parked sites are announced; tiptoe status lists them");
    buf_free(&text);
}

/* An origin that used to answer has failed twice, and nothing at all has answered in between: then it
 * is our own network that is gone. Parking every origin for that would end the crawl. */
static bool is_network_down(frontier *f, const origin_record *o, origin_work *work)
{
    bool is_silent = work->failed_at > f->last_reply_at;
    work->failed_at = f->now;
    if (failure_blame(o->trouble) != BLAME_NETWORK || !f->last_reply_at ||
        f->now > f->last_reply_at + LONGEST_OFFLINE_WAIT)
        return false;
    if (!f->is_offline && is_silent && (o->flags & ORIGIN_ANSWERED)) {
        say("nothing answers (%s), so the network seems to be down. Waiting for it for up to an hour; no URL "
            "is lost",
            o->trouble == FAILURE_DNS ? "no DNS" : "no route, or no reply to connecting");
        f->is_offline = true;
    }
    return f->is_offline;
}

static uint32_t failures_allowed(const frontier *f, const origin_record *o)
{
    bool has_answered = o->flags & ORIGIN_ANSWERED;
    if (o->trouble == FAILURE_PRIVATE || o->trouble == FAILURE_CERTIFICATE ||
        (o->trouble == FAILURE_NO_ADDRESS && !has_answered))
        return 0;
    if (failure_is_unreached(o->trouble))
        return (uint32_t)MAX(f->settings->retries, has_answered ? 2 : 0);
    if (o->trouble_with_robots)
        return (uint32_t)f->settings->retries;
    return (o->status == 403 ? LONG_RUN_OF_REFUSALS
                             : (uint32_t)MAX(LONG_RUN_OF_FAILURES, f->settings->retries + 2)) -
           1;
}

void origin_note_trouble(frontier *f, host *h, uint32_t origin, const job *j)
{
    origin_record *o = host_origin(&h->record, origin);
    failure trouble = j->record.failure ? j->record.failure : FAILURE_STATUS;
    host_touch(f, h);
    if (trouble == FAILURE_RESOURCES)
        origin_wait_until(f, h, origin, f->now + SECOND);
    if (failure_blame(trouble) == BLAME_NOBODY)
        return;
    if (failure_is_unreached(trouble) != failure_is_unreached(o->trouble))
        o->failures = 0;
    o->trouble = trouble;
    o->status = j->record.status;
    o->trouble_with_robots = j->kind == JOB_ROBOTS;
    if (is_network_down(f, o, host_work(h, origin)))
        origin_wait_until(f, h, origin, f->now + OFFLINE_PROBE);
    else if (head_has_fallback(f, h, origin))
        return;
    else if (++o->failures > failures_allowed(f, o))
        park(f, h, origin, j->record.detail);
    else if (failure_is_unreached(trouble) ||
             j->kind == JOB_ROBOTS) /* A page's own retry waits in the queue. */
        origin_wait_until(f, h, origin, f->now + retry_wait(o->failures));
}

json_t *frontier_take_parkings(frontier *f)
{
    json_t *parkings = f->parkings;
    f->parkings = json_array();
    return parkings;
}

bool frontier_unpark(frontier *f, host_id id)
{
    host *h = host_find(f, id);
    bool was_parked = false;
    for (uint32_t i = 0; h && i < host_origin_count(&h->record); i++) {
        if (host_origin(&h->record, i)->flags & ORIGIN_PARKED) {
            origin_wait_until(f, h, i, 0);
            was_parked = true;
        }
    }
    if (was_parked)
        host_wake(f, h);
    return was_parked;
}
