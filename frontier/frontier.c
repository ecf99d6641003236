/* Holds the parts of the frontier together, and passes each call to the one that it is for. */
#include "frontier/frontier.h"

#include "frontier/active_hosts.h"
#include "frontier/adopt.h"
#include "frontier/background.h"
#include "frontier/large_bodies.h"
#include "frontier/recovery.h"
#include "frontier/revisits.h"
#include "frontier/tasks.h"
#include "settings/values.h"
#include "storage/tally.h"

#define COMMIT_EVERY (250 * MILLISECOND)
#define BYTES_PER_CACHED_HOST (16 * KIB) /* Of --memory. A host takes about a thirtieth of this. */
#define BYTES_PER_DIRTY_HOST KIB
/* A run that stops leaves its piles as they are, unless merging them takes only a moment. */
#define LINKS_MERGED_AT_THE_END 50000

struct frontier {
    store *store;
    frontier_env env;
    name_cache names;
    usec commit_due;
    bool has_failed, was_reconfigured;
    error failure;

    crawl_counts counts;
    host_cache hosts;
    seen_filter seen;
    url_states urls;
    permissions permissions;
    door door;
    link_piles piles;
    offer_routes routes;
    versions versions;
    large_bodies large;
    parking parking;
    urgent_jobs urgent;
    robots_requests robots;
    budgets budgets;
    renders renders;
    part_cache part_cache;
    page_parts parts;
    feeder feeder;
    waiting_hosts waiting;
    active_hosts active;
    settler settler;
    background background;
};

static void join_parts(frontier *f)
{
    const frontier_env *env = &f->env;
    f->hosts = (host_cache){env, &f->counts};
    f->seen = (seen_filter){env};
    f->urls = (url_states){env, &f->counts, &f->hosts, &f->seen};
    f->permissions = (permissions){env, &f->hosts};
    f->door = (door){env, &f->urls, &f->permissions};
    f->piles = (link_piles){env, &f->counts, &f->door};
    f->routes = (offer_routes){env, &f->door, &f->piles, &f->active.is_crowded};
    f->versions = (versions){env, &f->urls};
    f->large = (large_bodies){&f->versions};
    f->parking = (parking){env, &f->hosts, .news = json_array()};
    f->urgent = (urgent_jobs){&f->hosts};
    f->robots = (robots_requests){env,        &f->hosts,  &f->permissions, &f->parking,
                                  &f->routes, &f->urgent, random_number()};
    f->budgets = (budgets){env, &f->counts};
    f->renders = (renders){env, &f->hosts, &f->budgets};
    f->part_cache = (part_cache){env, &f->versions, &f->routes};
    f->parts = (page_parts){env, &f->robots, &f->budgets, &f->part_cache, &f->renders.port};
    f->feeder = (feeder){env, &f->urls, &f->robots, &f->renders, &f->versions};
    f->waiting = (waiting_hosts){env, &f->hosts, &f->budgets, &f->parking};
    f->active = (active_hosts){env, &f->hosts, &f->waiting, &f->budgets, &f->feeder, &f->parts};
    f->settler =
        (settler){env, &f->urls, &f->versions, &f->routes, &f->parking, &f->robots, &f->renders, &f->parts};
    f->background = (background){env, &f->routes, &f->versions};
}

static size_t pending_weight(const frontier *f)
{
    return txn_weight(f->env.txn) + BUF_COUNT(f->hosts.dirty, void *) * BYTES_PER_DIRTY_HOST +
           2 * f->piles.fresh_bytes;
}

bool frontier_is_heavy(const frontier *f)
{
    return pending_weight(f) > (size_t)f->env.settings->memory / 8;
}

usec frontier_commit_due(const frontier *f)
{
    if (frontier_is_heavy(f) || txn_failed(f->env.txn) || f->hosts.has_longer_pause)
        return f->env.now;
    return pending_weight(f) ? f->commit_due : NEVER;
}

bool frontier_commit(frontier *f, error *err)
{
    if (!f->has_failed) {
        active_hosts_file_woken(&f->active);
        hosts_flush(&f->hosts);
        piles_flush(&f->piles);
        versions_flush(&f->versions);
        f->counts.state.finished &= !txn_count(f->env.txn, TABLE_TASKS);
        counts_store(&f->counts, f->env.txn);
        f->has_failed = !txn_commit(f->env.txn, &f->failure) || !store_has_room(f->store, &f->failure);
        f->env.txn = txn_write(f->store);
        if (f->has_failed) /* Memory is ahead of the disk now, so nothing more may be written. */
            txn_mark_damaged(f->env.txn);
        f->commit_due = f->env.now + COMMIT_EVERY;
        f->hosts.has_longer_pause = false;
    }
    hosts_trim(&f->hosts,
               map_count(&f->active.all) + (size_t)f->env.settings->memory / BYTES_PER_CACHED_HOST);
    if (f->has_failed)
        *err = f->failure;
    return !f->has_failed;
}

void frontier_set_time(frontier *f, moment now)
{
    crawl_state *state = &f->counts.state;
    /* Within a process the steady clock holds, even on a machine that has no boot id. */
    f->env.now = f->env.now ? f->env.now + (now.steady - state->steady_time)
                            : state_time_at(state, now.boot_id, now.steady, now.wall);
    state->crawl_time = f->env.now;
    state->boot_id = now.boot_id;
    state->steady_time = now.steady;
    state->wall_time = f->env.wall = now.wall;
    if (!pending_weight(f))
        f->commit_due = f->env.now + COMMIT_EVERY;
}

static bool has_changed(const json_t *before, const settings *now, const char *name)
{
    return strcmp(json_get_text(before, name), json_get_text(now->given, name)) != 0;
}

static bool apply_settings(frontier *f, const json_t *before, const json_t *given, error *err)
{
    json_t *merged = settings_merge(before, given);
    settings *next = settings_new(merged, err);
    json_decref(merged);
    if (!next)
        return false;
    txn *t = f->env.txn;
    if (settings_differ(before, next->given, SETTING_JUDGES))
        tasks_add_judge(t, 0);
    if (has_changed(before, next, "scope") && next->scope != SCOPE_ANY && txn_count(t, TABLE_URLS))
        tasks_add(t, TASK_SCOPE);
    if (has_changed(before, next, "max-domain-pages") && next->max_domain_pages != UNLIMITED)
        tasks_add(t, TASK_DOMAINS);
    if (has_changed(before, next, "refresh"))
        tasks_add(t, TASK_SCHEDULE);
    if (next->renders && settings_differ_in(before, next->given, "render") && txn_count(t, TABLE_LOG))
        tasks_add(t, TASK_SHELLS);
    json_t *stored = settings_to_store(next->given);
    stored_settings_put(t, stored);
    json_decref(stored);
    settings_free((settings *)f->env.settings);
    f->env.settings = next;
    return true;
}

/* Hosts of one address may be spread over all the frontiers, so each takes only its share of the address. */
static void set_scheduler_limits(frontier *f)
{
    const settings *s = f->env.settings;
    if (f->active.scheduler)
        scheduler_set_limits(f->active.scheduler, s->address_delay * MAX(f->budgets.peers.count, 1),
                             s->bandwidth);
}

static void reconsider_all(frontier *f)
{
    set_scheduler_limits(f);
    waiting_start_review(&f->waiting);
    piles_expect_work(&f->piles);
}

bool frontier_configure(frontier *f, const json_t *given, error *err)
{
    if (!apply_settings(f, f->env.settings->given, given, err))
        return false;
    f->was_reconfigured = true;
    hosts_flush(&f->hosts); /* A task may read their table. */
    hosts_read_settings(&f->hosts);
    permissions_release_all(&f->permissions); /* The token may have changed. */
    active_hosts_recall(&f->active, COMMON_SLOT);
    reconsider_all(f);
    return true;
}

frontier *frontier_open(store *s, const json_t *given, moment now, error *err)
{
    frontier *f = mem_zeroed(sizeof *f);
    f->store = s;
    f->env = (frontier_env){.txn = txn_write(s), .names = &f->names};
    memset(&f->env.held, 0xff, sizeof f->env.held);
    join_parts(f);
    if (!counts_load(&f->counts, f->env.txn)) /* Format 1 noted their progress in another way. */
        tasks_start_over(f->env.txn);
    frontier_set_time(f, now);
    crawl_state *state = &f->counts.state;
    if (state->fetching) /* Any host may have had a request since the last commit. */
        state->crashed_at = f->env.now;
    state->fetching = false;
    f->env.run = state->run;
    versions_open(&f->versions);
    waiting_open(&f->waiting);

    json_t *stored = stored_settings_get(f->env.txn);
    bool ok = apply_settings(f, stored, given, err) && (!txn_failed(f->env.txn) || frontier_commit(f, err));
    json_decref(stored);
    if (ok)
        return f;
    frontier_close(f);
    return NULL;
}

void frontier_close(frontier *f)
{
    if (!f)
        return;
    active_hosts_free(&f->active);
    budgets_free(&f->budgets);
    robots_requests_free(&f->robots);
    urgent_free(&f->urgent);
    job_free_list(f->parts.waiting);
    renders_free(&f->renders);
    json_decref(f->parking.news);
    job_free_list(f->large.jobs);
    versions_close(&f->versions);
    piles_free(&f->piles);
    permissions_release_all(&f->permissions);
    seen_free(&f->seen);
    hosts_free(&f->hosts);
    txn_abort(f->env.txn);
    settings_free((settings *)f->env.settings);
    buf_free(&f->names.name);
    free(f);
}

usec frontier_now(const frontier *f)
{
    return f->env.now;
}

const settings *frontier_settings(const frontier *f)
{
    return f->env.settings;
}

const crawl_state *frontier_state(const frontier *f)
{
    return &f->counts.state;
}

const slot_counts *frontier_slot_counts(const frontier *f)
{
    return f->counts.slots;
}

txn *frontier_txn(frontier *f)
{
    return f->env.txn;
}

offer_result frontier_offer(frontier *f, const offer *o)
{
    admission result = offers_bring(&f->routes, o);
    return result.skipped && result.skipped != SKIP_FALLBACK ? OFFER_SKIPPED
           : result.is_new || result.is_let_in               ? OFFER_ADDED
                                                             : OFFER_KNOWN;
}

bool frontier_requeue(frontier *f, const url_key *key, bool drops_version)
{
    known_url k;
    buf text = {0};
    offer o;
    bool can =
        url_find(&f->urls, *key, &k) && url_has_turns(&k.record) && url_recall(&f->urls, &k, &text, &o);
    if (can)
        door_requeue(&f->door, &k, &o);
    if (drops_version && k.record.current && !(k.record.flags & FOUND_AS_PART))
        url_drop_version(&f->urls, &k);
    buf_free(&text);
    return can;
}

bool frontier_revisit(frontier *f, const url_key *key)
{
    known_url k;
    if (!url_find(&f->urls, *key, &k) || !url_has_turns(&k.record))
        return false;
    env_tell(&f->env, &(frontier_event){EVENT_REVISIT, host_slot(url_key_host(key)), k.record.visit,
                                        .known.key = *key});
    if (env_holds(&f->env, url_key_host(key)))
        revisit_on_order(&f->urls, &k);
    return true;
}

bool frontier_knows_host(frontier *f, host_id id)
{
    return hosts_find(&f->hosts, id);
}

bool frontier_unpark(frontier *f, host_id id)
{
    host *h = hosts_find(&f->hosts, id);
    return h && parking_release(&f->parking, h);
}

json_t *frontier_take_parkings(frontier *f)
{
    json_t *news = f->parking.news;
    f->parking.news = json_array();
    return news;
}

bool frontier_load_page(frontier *f, const fetch_record *r, buf *body, document *out)
{
    return versions_load_page(&f->versions, r, body, out);
}

void frontier_recount(frontier *f)
{
    txn *t = f->env.txn;
    url_totals *totals = &f->counts.state.totals;
    *totals = (url_totals){0};
    txn_clear(t, TABLE_DUE);
    host *h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         scan_next(t, &hosts) && (h = hosts_find(&f->hosts, wire_fixed_at(scan_key(&hosts), 0, 8)));) {
        recover_host(&f->urls, h, totals);
        active_hosts_file_woken(&f->active);
        hosts_flush(&f->hosts);
        hosts_trim(&f->hosts, 0);
    }
    tally_rest(t, totals, NULL);
    counts_rebuild_slots(&f->counts, t);
    recover_numbers(&f->urls);
}

void frontier_recover_fetch(frontier *f, uint64_t number)
{
    recover_fetch(&f->urls, number);
}

bool frontier_restore(frontier *f, const offer *o)
{
    known_url k;
    if (o->discovery.flags & FOUND_AS_PART)
        return false;
    if (url_find(&f->urls, env_key(&f->env, &o->url), &k)) {
        bool lacks_version = url_is_concluded(&k.record) && !k.record.current;
        if (lacks_version)
            door_requeue(&f->door, &k, o);
        return lacks_version;
    }
    url_queue(&f->urls, STEP_ADMIT, &k, 0, &o->url, &(queue_entry){o->discovery});
    return true;
}

void frontier_start(frontier *f, scheduler *s, unsigned places)
{
    f->active.scheduler = s;
    f->active.places = places;
    f->env.run = ++f->counts.state.run;
    f->counts.state.fetching = true;
    f->counts.state.finished = false;
    part_cache_start(&f->part_cache);
    reconsider_all(f);
    seen_start(&f->seen, txn_count(f->env.txn, TABLE_URLS) + (uint64_t)piles_count(&f->piles));
}

void frontier_listen_for_issuers(frontier *f, issuer_listener *listener, void *context)
{
    f->robots.on_issuer = listener;
    f->robots.issuer_context = context;
}

void frontier_use_browser(frontier *f, const browser_port *port)
{
    f->renders.port = *port;
}

static void settle_returned(frontier *f, job *j)
{
    settle_job(&f->settler, active_hosts_job_returned(&f->active, j), j);
}

void frontier_settle(frontier *f, job *j)
{
    if (j->large_body.len) {
        large_bodies_add(&f->large, j);
    } else if (!j->is_from_browser) {
        settle_returned(f, j);
    } else if (j->kind == JOB_PART) {
        parts_ask(&f->parts, j);
    } else {
        active_hosts_page_rendered(&f->active);
        settle_rendered(&f->settler, j);
    }
}

static bool is_at_budget(const frontier *f)
{
    const url_totals *totals = &f->counts.state.totals;
    return budgets_spent(&f->budgets) && totals->queued &&
           !(totals->revisits && (f->waiting.is_reviewing || active_hosts_have_work(&f->active)));
}

static merge_need need_of_merges(const frontier *f)
{
    const active_hosts *a = &f->active;
    if (!a->jobs_out && (a->is_draining || is_at_budget(f)))
        return piles_count(&f->piles) <= LINKS_MERGED_AT_THE_END ? MERGE_ALL : MERGE_GROWN;
    if (!a->jobs_out && !f->hosts.woken && !f->waiting.is_reviewing && !active_hosts_have_work(a))
        return MERGE_ALL;
    return a->is_crowded ? MERGE_GROWN : MERGE_NEEDED;
}

usec frontier_step(frontier *f)
{
    active_hosts *a = &f->active;
    job *written = large_bodies_step(&f->large);
    if (written)
        settle_returned(f, written);
    usec tasks = f->large.jobs    ? f->env.now
                 : a->is_draining ? NEVER
                                  : background_step(&f->background, a->jobs_out);
    if (!a->scheduler || (!a->is_draining && tasks_hold_up_turns(f->env.txn)))
        return tasks;
    usec parts = parts_step(&f->parts), hosts = active_hosts_step(a);
    parts = f->parts.waiting ? parts_step(&f->parts) : parts; /* A host may have put one back. */
    hosts = f->hosts.woken ? f->env.now : MIN(hosts, parts);
    bool has_more = piles_merge_some(&f->piles, need_of_merges(f));
    has_more |= !a->is_draining &&
                (seen_fill_some(&f->seen) || (tasks == NEVER && txn_count(f->env.txn, TABLE_TASKS)));
    return has_more ? f->env.now : MIN(tasks, hosts);
}

void frontier_set_draining(frontier *f, bool is_draining)
{
    if (is_draining && !f->parts.is_draining)
        renders_recall(&f->renders, COMMON_SLOT);
    f->parts.is_draining = is_draining;
    active_hosts_set_draining(&f->active, is_draining);
}

void frontier_end(frontier *f)
{
    f->counts.state.fetching = false;
}

frontier_phase frontier_get_phase(const frontier *f)
{
    const active_hosts *a = &f->active;
    if (a->jobs_out || f->renders.pages.oldest || f->parts.waiting ||
        (need_of_merges(f) == MERGE_ALL && piles_count(&f->piles)))
        return FRONTIER_BUSY;
    if (a->is_draining)
        return FRONTIER_DRAINED;
    if (txn_count(f->env.txn, TABLE_TASKS) || a->to_serve || f->hosts.woken)
        return FRONTIER_BUSY;
    if (is_at_budget(f))
        return FRONTIER_AT_BUDGET;
    return f->waiting.is_reviewing || active_hosts_have_work(a) ? FRONTIER_BUSY : FRONTIER_FINISHED;
}

const char *frontier_spent_budget(const frontier *f)
{
    return budgets_spent(&f->budgets);
}

bool frontier_has_work_in_hand(const frontier *f)
{
    return !f->env.settings->paused &&
           (f->active.all.oldest || (f->counts.state.totals.queued && active_hosts_have_work(&f->active)));
}

bool frontier_has_paused_work(const frontier *f)
{
    for (map_node *node = f->hosts.all.oldest; f->was_reconfigured && node; node = map_next(node)) {
        const host *h = OWNER_OF(node, host, node);
        if (h->settings.paused && h->record.due.time)
            return true;
    }
    return false;
}

size_t frontier_pages_in_browser(const frontier *f)
{
    return map_count(&f->renders.pages);
}

bool frontier_is_offline(const frontier *f)
{
    return f->parking.is_offline;
}

bool frontier_is_crowded(const frontier *f)
{
    return f->active.is_crowded;
}

void frontier_note_finished(frontier *f, bool is_finished)
{
    if (is_finished != f->counts.state.finished)
        state_put(f->env.txn, &f->counts.state); /* So that a commit falls due. */
    f->counts.state.finished = is_finished;
}

void frontier_listen(frontier *f, event_listener *listener, void *context)
{
    f->env.listener = listener;
    f->env.listener_context = context;
    f->env.held = (slot_set){{0}};
    f->budgets.peers.count = 1;
}

void frontier_adopt(frontier *f, const frontier_event *event)
{
    adopt_event(&f->settler, event);
}

void frontier_hold(frontier *f, unsigned slot)
{
    slots_put(&f->env.held, slot, true);
    active_hosts_note_held(&f->active, slot);
    active_hosts_file_woken(&f->active);
    reconsider_all(f);
}

void frontier_let_go(frontier *f, unsigned slot)
{
    slots_put(&f->env.held, slot, false);
    active_hosts_recall(&f->active, slot);
    renders_recall(&f->renders, slot);
    waiting_start_review(&f->waiting);
}

bool frontier_slot_is_quiet(const frontier *f, unsigned slot)
{
    return !f->active.jobs_in_slot[slot] && !f->renders.in_slot[slot];
}

void frontier_set_peers(frontier *f, unsigned count, int64_t pages, int64_t bytes)
{
    bool is_news = f->budgets.peers.count != MAX(count, 1);
    f->budgets.peers = (peer_totals){MAX(count, 1), pages, bytes};
    if (is_news)
        set_scheduler_limits(f);
}

void frontier_restate(frontier *f, unsigned slot, uint64_t mark)
{
    tasks_add_restate(f->env.txn, slot, mark);
}

void frontier_cancel_marked_restates(frontier *f)
{
    tasks_drop_marked_restates(f->env.txn);
}
