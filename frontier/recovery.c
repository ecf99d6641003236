#include "frontier/recovery.h"

#include "frontier/tasks.h"
#include "storage/fetches.h"
#include "storage/tally.h"

static url_record record_after(txn *t, uint64_t number, fetch_record fetch)
{
    url_record r = {fetch.failure ? URL_FAILED : URL_FETCHED, .flags = fetch.discovery.flags,
                    .depth = fetch.discovery.depth, .visit = fetch.visit, .latest = number};
    /* A newer fetch may have been lost with it. */
    r.revisit_at = REVISIT_NOW;
    if ((r.current = fetch_last_success(t, number, &fetch))) {
        r.holds = !fetch_is_page(&fetch) ? HOLDS_OTHER : fetch.duplicate_of ? HOLDS_DUPLICATE : HOLDS_PAGE;
        r.scripts = fetch_scripting(&fetch);
    }
    return r;
}

void recover_fetch(url_states *us, uint64_t number)
{
    txn *t = us->env->txn;
    fetch_record fetch;
    url u;
    span stored;
    host_record h = {0};
    if (!fetch_record_get(t, number, &fetch) || fetch.failure == FAILURE_DAMAGED || !url_view(fetch.url, &u))
        return;
    char *text = span_copy(fetch.url);
    url_view(span_of(text), &u);
    known_url k = {env_key(us->env, &u)};
    url_record next = record_after(t, number, fetch);
    if (txn_get_numbered(t, TABLE_HOSTS, url_key_host(&k.key), &stored) && !host_record_decode(stored, &h))
        txn_delete_numbered(t, TABLE_HOSTS, url_key_host(&k.key));
    host *own = hosts_make(us->hosts, &u);
    hosts_make_origin(us->hosts, own, &u);
    own->record.flags |= next.flags & FOUND_AS_SEED ? HOST_SEEDED : 0;
    own->record.next_position = MAX(own->record.next_position, 1);
    if (!txn_get(t, TABLE_URLS, url_key_span(&k.key), &stored) ||
        !url_record_decode(stored, &(url_record){0}))
        url_update(us, STEP_ADOPT, &k, next);
    tasks_add_follow(t, number);
    host_record_free(&h);
    free(text);
}

void recover_numbers(url_states *us)
{
    crawl_state *state = &us->counts->state;
    for (scan rows = scan_prefix(TABLE_SKIPS, SPAN("")); scan_next(us->env->txn, &rows);)
        state->next_skip =
            MAX(state->next_skip, (int64_t)wire_fixed_at(scan_key(&rows), SKIP_DOMAIN_PREFIX, 6) + 1);
    for (scan rows = scan_prefix(TABLE_PILES, SPAN("")); scan_next(us->env->txn, &rows);)
        state->next_pile_row = MAX(state->next_pile_row, (int64_t)wire_fixed_at(scan_key(&rows), 1, 7));
}

void recover_host(url_states *us, host *h, url_totals *totals)
{
    tally_host(us->env->txn, h->node.key, &h->record, totals);
    h->record.due = (due){0};
    BUF_EACH (h->record.origins, origin_record, origin)
        origin->flags |= origin->robots_at ? ORIGIN_STALE : 0;
    url_note_first_revisit(us, h);
    hosts_touch(us->hosts, h);
    hosts_wake(us->hosts, h);
}
