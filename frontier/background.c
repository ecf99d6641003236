#include "frontier/background.h"

#include "frontier/budgets.h"
#include "frontier/restate.h"
#include "frontier/revisits.h"
#include "frontier/scope.h"
#include "frontier/tasks.h"
#include "parser/content_types.h"
#include "parser/shells.h"

#define LARGEST_UNMARKED_SHELL (256 * KIB)
#define ROWS_A_STEP 2000
#define ROWS_A_PAGE 100 /* What following a stored page counts as. */
/* Each new root of the scope starts its domain's pass anew, and thousands of seeds may redirect into one
 * domain that has millions of skips. So those passes are paced, to a small share of the writer's time. */
#define PRICE_OF_JUDGING 20 /* In microseconds, for one skip. */
#define JUDGING_BURST (2 * SECOND)

static void judge_skip(background *b, const scan *row, buf *copy)
{
    const door *d = b->routes->door;
    skip_entry entry;
    offer o = {0};
    known_url k;
    bool same_settings = row->prefix_len; /* Only the scope or a robots.txt has changed. */
    buf_set(copy, row->value);
    if (!skip_entry_decode(buf_span(copy), &entry) || !url_view(entry.url, &o.url) ||
        entry.reason == SKIP_FALLBACK ||
        (same_settings && entry.reason == SKIP_SCOPE && !scope_covers(b->env, &o.url)))
        return;
    o.discovery = entry.discovery;
    /* It is told again, since a restatement that is under way may have passed the queue. */
    if (url_find(d->urls, env_key(b->env, &o.url), &k) && k.record.state == URL_SKIPPED &&
        !door_judge_again(d, &k, &o).skipped && env_holds(b->env, url_key_host(&k.key)))
        env_tell(b->env, &(frontier_event){EVENT_OFFERED, host_slot(url_key_host(&k.key)), k.record.visit,
                                           .offered = {o, true}});
}

static void add_roots(background *b, const scan *row, buf *text)
{
    known_url k = {url_key_from(scan_key(row))};
    offer o;
    fetch_record last;
    if (!url_record_decode(row->value, &k.record) || !(k.record.flags & (FOUND_AS_SEED | FOUND_MOVED)) ||
        !url_recall(b->routes->door->urls, &k, text, &o))
        return;
    if (k.record.flags & FOUND_AS_SEED)
        scope_add_seed(b->env, &o.url);
    else if (fetch_record_get(b->env->txn, k.record.current, &last) && !last.location.len)
        scope_add_landing(b->env, &o.url, &o.discovery);
}

static void count_domain_pages(background *b, const scan *row, buf *unused)
{
    (void)unused;
    const host *h = hosts_find(b->routes->door->urls->hosts, wire_fixed_at(scan_key(row), 0, 8));
    if (h)
        budgets_count_pages(b->env, h->node.key, &h->record);
}

static void reschedule(background *b, const scan *row, buf *unused)
{
    (void)unused;
    revisit_reschedule(b->routes->door->urls, url_key_from(scan_key(row)));
}

/* A folder of format 1 has not marked its shells. */
static bool is_shell(background *b, const url_record *r, buf *body)
{
    fetch_record page;
    document doc;
    return r->scripts == SCRIPTS_WANTED ||
           (fetch_record_get(b->env->txn, r->current, &page) && page.size <= LARGEST_UNMARKED_SHELL &&
            stored_page_load(b->env->txn, b->versions->coder, &page, body, &doc) && looks_like_shell(&doc));
}

static void render_stored(background *b, const scan *row, buf *body)
{
    url_states *urls = b->routes->door->urls;
    known_url k = {url_key_from(scan_key(row))};
    fetch_record page;
    if (!url_record_decode(row->value, &k.record) || k.record.state != URL_FETCHED ||
        k.record.holds < HOLDS_PAGE || k.record.scripts == SCRIPTS_RUN)
        return;
    const host *h = hosts_find(urls->hosts, url_key_host(&k.key));
    versions_flush(b->versions);
    if (h && h->settings.render && fetch_record_get(b->env->txn, k.record.current, &page) &&
        document_is_html(&(document){.media_type = page.media_type}) &&
        (h->settings.render == RENDER_ALWAYS || is_shell(b, &k.record, body)))
        revisit_for_browser(urls, &k);
}

/* Gives whether there is more to do. */
static bool walk_some(background *b, span key, buf *progress, int *left)
{
    static const struct {
        task_kind kind;
        table table;
        void (*visit)(background *b, const scan *row, buf *scratch);
    } walks[] = {{TASK_SCOPE, TABLE_URLS, add_roots},
                 {TASK_DOMAINS, TABLE_HOSTS, count_domain_pages},
                 {TASK_JUDGE, TABLE_SKIPS, judge_skip},
                 {TASK_SHELLS, TABLE_URLS, render_stored},
                 {TASK_SCHEDULE, TABLE_URLS, reschedule}};
    size_t walk = 0;
    while (walk + 1 < COUNT_OF(walks) && (char)walks[walk].kind != key.ptr[0])
        walk++;
    scan rows = scan_prefix(walks[walk].table, span_after(key, 1));
    scan_resume(&rows, buf_span(progress));
    for (; *left > 0 && scan_next(b->env->txn, &rows); --*left)
        walks[walk].visit(b, &rows, progress);
    buf_set(progress, scan_key(&rows));
    return *left <= 0;
}

static bool restate(background *b, span key, buf *progress)
{
    unsigned slot = (unsigned)wire_fixed_at(key, 1, 2) % JOURNAL_PARTS;
    bool has_more = restate_some(b->routes->piles, slot, progress);
    if (!has_more)
        env_tell(b->env, &(frontier_event){EVENT_RESTATED, slot, .mark = wire_fixed_at(key, 3, 8)});
    return has_more;
}

/* Gives how many rows it counts as. */
static int do_slice(background *b, const scan *task, int most)
{
    span key = scan_key(task);
    buf progress = {0};
    buf_add(&progress, task->value);
    txn_delete(b->env->txn, TABLE_TASKS, key);
    int left = most;
    bool has_more = false;
    if (key.ptr[0] == TASK_FOLLOW) {
        outlinks_offer_stored(b->routes, b->versions, wire_fixed_at(key, 1, 8));
        left -= ROWS_A_PAGE;
    } else if (key.ptr[0] == TASK_RESTATE) {
        has_more = restate(b, key, &progress);
        left -= has_more ? most : ROWS_A_PAGE;
    } else {
        has_more = walk_some(b, key, &progress, &left);
    }
    if (has_more)
        txn_put(b->env->txn, TABLE_TASKS, key, buf_span(&progress));
    buf_free(&progress);
    return MAX(most - left, 1);
}

usec background_step(background *b, bool is_busy)
{
    txn *t = b->env->txn;
    for (int left = ROWS_A_STEP; left > 0;) {
        scan task = scan_prefix(TABLE_TASKS, SPAN(""));
        if (!scan_next(t, &task))
            return NEVER;
        bool is_paced = is_busy && task.key[0] == TASK_JUDGE && task.key_len > 1;
        if (is_paced && b->judging_paid_until > b->env->now) {
            task = scan_from(TABLE_TASKS, (span){&(char){TASK_JUDGE + 1}, 1}, 0);
            is_paced = false;
            if (!scan_next(t, &task))
                return b->judging_paid_until;
        }
        int count = do_slice(b, &task, left);
        left -= count;
        if (is_paced)
            b->judging_paid_until =
                MAX(b->judging_paid_until, b->env->now - JUDGING_BURST) + count * PRICE_OF_JUDGING;
    }
    return b->env->now;
}
