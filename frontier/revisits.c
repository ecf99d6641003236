#include "frontier/revisits.h"

#include <math.h>

/* Steadiness tracks the time between a page's changes. The wait grows with its square root, because
 * a wait in proportion to it spends most requests on pages that are stale again at once. */
static int64_t wait_of(const frontier_env *env, int64_t steadiness)
{
    int64_t least = env->settings->refresh_least / SECOND, most = env->settings->refresh_most / SECOND;
    return MAX(least, MIN((int64_t)sqrt((double)least * (double)steadiness), most));
}

void revisit_schedule(const frontier_env *env, url_record *r, bool has_changed)
{
    int64_t now = env->now / SECOND, elapsed = r->checked_at ? MAX(now - r->checked_at, 1) : 0;
    int64_t least = env->settings->refresh_least / SECOND, most = env->settings->refresh_most / SECOND;
    r->steadiness = has_changed ? r->steadiness / 2 : r->steadiness + 3 * elapsed;
    if (least)
        r->steadiness = MIN(r->steadiness, (int64_t)MIN((double)most * (double)most / (double)least, 1e11));
    r->checked_at = now;
    r->revisit_attempts = 0;
    r->revisit_at = least ? now + wait_of(env, r->steadiness) + (env->now % SECOND > SECOND / 2) : 0;
}

int64_t revisit_time(const frontier_env *env, const url_record *r)
{
    return env->settings->refresh_least ? r->checked_at + wait_of(env, r->steadiness) : 0;
}

void revisit_at(url_states *us, known_url *k, usec time)
{
    url_set_revisit(us, k, (time + SECOND - 1) / SECOND);
}

void revisit_on_order(url_states *us, known_url *k)
{
    host *h = hosts_find(us->hosts, url_key_host(&k->key));
    if (h && h->record.next_revisit != REVISIT_NOW * SECOND) {
        BUF_EACH (h->record.origins, origin_record, o)
            o->flags |= ORIGIN_STALE;
        hosts_touch(us->hosts, h);
    }
    k->record.renders_stored = false;
    url_set_revisit(us, k, REVISIT_NOW);
}

void revisit_for_browser(url_states *us, known_url *k)
{
    k->record.renders_stored |= k->record.revisit_at != REVISIT_NOW;
    url_set_revisit(us, k, REVISIT_NOW);
}

void revisit_reschedule(url_states *us, url_key key)
{
    known_url k;
    if (url_find(us, key, &k) && url_is_concluded(&k.record) && k.record.revisit_at != REVISIT_NOW &&
        (k.record.revisit_at || us->env->settings->refresh_least))
        url_set_revisit(us, &k, revisit_time(us->env, &k.record));
}

void revisit_note_modified(url_states *us, known_url *k, usec modified)
{
    /* The visit's time is known to the second, rounded down. */
    usec checked = k->record.checked_at * SECOND + (us->env->wall - us->env->now);
    int64_t soonest = k->record.checked_at + us->env->settings->refresh_least / SECOND;
    if (modified && modified >= checked && soonest < k->record.revisit_at)
        url_set_revisit(us, k, soonest);
}
