/* Work that may be too long for one transaction. A chore is a row, written with the change that
 * calls for it, so a crash cannot lose it. */
#include "frontier/journal.h"

#define FOLLOW 'F'   /* Then a number in the log. */
#define JUDGE 'J'    /* Then a domain, or nothing for all. The value is the last skip that was judged. */
#define SCHEDULE 'R' /* The value is the last URL whose revisit was set. */
#define SNAPSHOT 'S'
#define SKIPS_A_STEP 2000
/* Each new root of the scope starts its domain's pass anew, and thousands of seeds may redirect into one
 * domain that has millions of skips. So those passes are paced, to a small share of the writer's time. */
#define PRICE_OF_JUDGING 20 /* In microseconds, for one skip. */
#define JUDGING_BURST (2 * SECOND)

static void add_chore(frontier *f, span key)
{
    txn_put(f->txn, TABLE_CHORES, key, SPAN(""));
    f->has_chores = true;
    f->state.finished = false;
}

void chore_judge_all(frontier *f)
{
    if (txn_count(f->txn, TABLE_SKIPS))
        add_chore(f, (span){&(char){JUDGE}, 1});
}

void chore_schedule_all(frontier *f)
{
    add_chore(f, (span){&(char){SCHEDULE}, 1});
}

void chore_snapshot(frontier *f, unsigned slot, uint64_t up_to)
{
    char key[11] = {SNAPSHOT};
    wire_set_fixed(key + 1, slot, 2);
    wire_set_fixed(key + 3, up_to, 8);
    add_chore(f, (span){key, sizeof key});
}

void chores_drop_purging_snapshots(frontier *f)
{
    for (scan rows = scan_prefix(TABLE_CHORES, (span){&(char){SNAPSHOT}, 1}); scan_next(f->txn, &rows);)
        if (wire_fixed_at(scan_key(&rows), 3, 8))
            txn_delete(f->txn, TABLE_CHORES, scan_key(&rows));
}

void chore_judge_domain(frontier *f, uint32_t domain)
{
    if (!domain) {
        chore_judge_all(f);
        return;
    }
    char key[1 + SKIP_DOMAIN_PREFIX] = {JUDGE};
    wire_set_fixed(key + 1, domain, SKIP_DOMAIN_PREFIX);
    scan skips = scan_prefix(TABLE_SKIPS, (span){key + 1, SKIP_DOMAIN_PREFIX});
    if (scan_next(f->txn, &skips))
        add_chore(f, (span){key, sizeof key});
}

void chore_follow(frontier *f, uint64_t number, bool pending)
{
    char key[9] = {FOLLOW};
    wire_set_fixed(key + 1, number, 8);
    if (pending)
        add_chore(f, (span){key, sizeof key});
    else
        txn_delete(f->txn, TABLE_CHORES, (span){key, sizeof key});
}

/* With `same_settings`, only the scope or a robots.txt has changed. */
static void judge_skip(frontier *f, span bytes, bool same_settings, buf *copy, buf *source)
{
    skip_entry entry;
    offer o = {0};
    url from;
    url_record r;
    buf_set(copy, bytes);
    if (!skip_entry_decode(buf_span(copy), &entry) || !url_view(entry.url, &o.url) ||
        entry.reason == SKIP_FALLBACK ||
        (same_settings && entry.reason == SKIP_SCOPE && !scope_covers(f, &o.url)))
        return;
    o.discovery = entry.discovery;
    buf_set(source, discovery_source(f->txn, &entry.discovery));
    o.from = url_view(buf_span(source), &from) ? &from : NULL;
    url_key key = url_key_in(named_host(f, o.url.host), &o.url);
    if (ledger_find(f, &key, &r) && r.state == URL_SKIPPED)
        admit_again(f, &key, &r, &o);
}

/* Gives how many rows it looked at. */
static int walk_some(frontier *f, span key, span progress, int most)
{
    span prefix = span_after(key, 1);
    scan rows = scan_prefix(key.ptr[0] == JUDGE ? TABLE_SKIPS : TABLE_URLS, prefix);
    scan_resume(&rows, progress);
    buf copy = {0}, source = {0};
    int count = 0;
    bool more = true;
    for (; count < most && (more = scan_next(f->txn, &rows)); count++) {
        url_key subject = url_key_from(scan_key(&rows));
        if (key.ptr[0] == JUDGE)
            judge_skip(f, rows.value, prefix.len, &copy, &source);
        else
            revisit_reschedule(f, &subject);
    }
    if (more)
        txn_put(f->txn, TABLE_CHORES, key, scan_key(&rows));
    else
        txn_delete(f->txn, TABLE_CHORES, key);
    if (prefix.len && f->jobs_out)
        f->judging_paid_until = MAX(f->judging_paid_until, f->now - JUDGING_BURST) + count * PRICE_OF_JUDGING;
    buf_free(&copy);
    buf_free(&source);
    return count;
}

/* False if there is none that may run now. */
static bool find_chore(frontier *f, scan *chores)
{
    *chores = scan_prefix(TABLE_CHORES, SPAN(""));
    if (!(f->has_chores = scan_next(f->txn, chores)))
        return false;
    if (chores->key[0] != JUDGE || chores->key_len == 1 || !f->jobs_out || f->judging_paid_until <= f->now)
        return true;
    *chores = scan_from(TABLE_CHORES, (span){&(char){JUDGE + 1}, 1}, 0);
    return scan_next(f->txn, chores);
}

usec chores_do_some(frontier *f)
{
    for (int left = SKIPS_A_STEP; f->has_chores && left > 0; left--) {
        scan chores;
        if (!find_chore(f, &chores))
            return !f->has_chores ? NEVER : f->judging_paid_until;
        span key = scan_key(&chores);
        if (key.ptr[0] == SNAPSHOT) {
            left -= snapshot_some(f, key, chores.value, left);
        } else if (key.ptr[0] != FOLLOW) {
            left -= walk_some(f, key, chores.value, left);
        } else {
            txn_delete(f->txn, TABLE_CHORES, key);
            follow_stored_fetch(f, wire_fixed_at(key, 1, 8));
            left -= SKIPS_A_STEP / 20;
        }
        frontier_checkpoint(f);
    }
    return f->has_chores ? f->now : NEVER;
}
