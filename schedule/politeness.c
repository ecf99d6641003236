#include "schedule/politeness.h"

#include "base/mem.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define FIRST_OVERLOAD_BACKOFF SECOND
/* An error may be one page's own, so it slows a host less than a plea to slow down does. */
#define MOST_BACKOFF (8 * SECOND)
#define MOST_OVERLOAD_BACKOFF (2 * MINUTE)
#define LEAST_BACKOFF (50 * MILLISECOND)
#define SLOWER_FACTOR 4
#define SLOW_LATENCY SECOND

usec pace_pause(const pace *p, usec delay)
{
    return MAX(delay, MAX(p->crawl_delay, p->backoff));
}

usec pace_ready_at(const pace *p, usec delay)
{
    return MAX(p->last_end ? p->last_end + pace_pause(p, delay) : 0, p->hold_until);
}

const char *pace_cause(const pace *p, usec delay, usec now)
{
    if (p->hold_until > now && p->hold_until >= pace_ready_at(p, delay))
        return "retry-after";
    return pace_pause(p, delay) == delay ? "delay" : p->backoff > p->crawl_delay ? "back-off" : "crawl-delay";
}

static void grow(pace *p, usec delay, usec first, usec most)
{
    usec base = MAX(delay, p->crawl_delay);
    usec doubled = MAX(2 * pace_pause(p, delay), first);
    p->backoff = MAX(p->backoff, MIN(doubled, MAX(most, 2 * base)));
}

static void note_success(pace *p, usec delay, usec latency)
{
    p->backoff /= 2;
    if (p->backoff < MAX(delay, LEAST_BACKOFF))
        p->backoff = 0;
    /* A server that has become much slower is given as long to rest as it takes to answer. */
    if (p->usual_latency && latency > MAX(SLOW_LATENCY, SLOWER_FACTOR * p->usual_latency))
        p->backoff = MAX(p->backoff, MIN(latency, MOST_OVERLOAD_BACKOFF));
    p->usual_latency =
        p->usual_latency ? p->usual_latency + (latency - p->usual_latency) / 16 : MAX(latency, 1);
}

void pace_note_end(pace *p, usec delay, usec now, const pace_event *event)
{
    p->last_end = now;
    if (!event->sent)
        return;
    if (status_is_overload(event->status) && event->retry_after)
        p->hold_until = now + event->retry_after;
    if (status_is_overload(event->status) && !event->retry_after)
        grow(p, delay, FIRST_OVERLOAD_BACKOFF, MOST_OVERLOAD_BACKOFF);
    else if (failure_blame(event->failure) != BLAME_ATTEMPT && event->status)
        note_success(p, delay, event->latency);
    else if (failure_blame(event->failure) == BLAME_ATTEMPT && event->failure != FAILURE_SIGNED_OUT &&
             !event->is_retry) /* A broken page counts once. */
        grow(p, delay, FIRST_BACKOFF, MOST_BACKOFF);
}
