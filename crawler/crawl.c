#include "crawler/crawl.h"

#include "base/log.h"
#include "crawler/control.h"
#include "crawler/engine.h"
#include "crawler/node.h"
#include "crawler/progress.h"
#include "crawler/request_log.h"
#include "crawler/signals.h"
#include "frontier/shared.h"
#include "monitor/print.h"
#include "notify/notifier.h"

#define READER_CHECK_EVERY SECOND

typedef struct {
    store *store;
    const run_plan *plan;
    frontier *frontier;
    inbox *inbox;
    node *node; /* NULL on one machine. */
    notifier *notifier;
    engine *engine;
    scheduler *scheduler;
    progress progress;
    request_log log;
    usec next_reader_check;
    int64_t announced_at;
    bool is_ending;
    ending ending;
} run;

static bool admit_seeds(frontier *f, seed_list *seeds, error *err)
{
    buf batch = {0};
    seed_counts counts = {0};
    bool ok = true;
    while (seeds && (ok = seed_list_next(seeds, &batch, err)) && batch.len)
        seeds_admit(f, buf_span(&batch), &counts);
    /* With the default folder it is easy to add to an old crawl, under its settings, without meaning to. */
    int64_t pages = frontier_state(f)->totals.pages;
    if (counts.added && pages && !frontier_membership(f)->cluster_id)
        say("adding to a crawl that holds %s, with its stored settings (a delay of %s). For a new crawl, "
            "give "
            "another --dir",
            format_amount(pages, "page").text, format_duration(frontier_settings(f)->delay).text);
    buf_free(&batch);
    return ok;
}

static void on_signal(void *context)
{
    run *r = context;
    scheduler_stop(r->scheduler);
    inbox_ring(r->inbox);
}

static void wind_down(run *r, ending why)
{
    if (r->is_ending)
        return;
    r->is_ending = true;
    r->ending = why;
    scheduler_stop(r->scheduler);
    frontier_wind_down(r->frontier);
    if (r->node)
        node_leave(r->node);
    unsigned in_flight = scheduler_in_flight(r->scheduler);
    if (why == ENDED_BY_SIGNAL && in_flight)
        say("stopping after the %u requests in flight. A second signal stops at once, which is safe too",
            in_flight);
}

static usec end_time(const run *r)
{
    return r->is_ending ? NEVER : r->progress.started + frontier_settings(r->frontier)->max_time;
}

static void settle_jobs(run *r, usec until)
{
    bool was_full;
    frontier_set_time(r->frontier, moment_now());
    job *jobs = inbox_take(r->inbox, until - frontier_now(r->frontier), &was_full);
    if (was_full)
        engine_wake_workers(r->engine);
    frontier_set_time(r->frontier, moment_now());
    for (job *next; jobs; jobs = next) {
        next = jobs->next;
        request_log_add(&r->log, jobs);
        frontier_settle(r->frontier, jobs);
    }
}

static bool commit(run *r, error *err)
{
    usec started = clock_steady();
    if (started >= r->next_reader_check) {
        store_clear_dead_readers(r->store);
        r->next_reader_check = started + READER_CHECK_EVERY;
    }
    progress_store(&r->progress, r->frontier, r->scheduler);
    if (r->node)
        node_store_view(r->node);
    notifier_step(r->notifier);
    request_log_flush(&r->log);
    bool ok = frontier_commit(r->frontier, err);
    notifier_committed(r->notifier);
    r->progress.committing += clock_steady() - started;
    return ok;
}

/* An order is answered only once it is durable. */
static bool take_orders(run *r, error *err)
{
    pending_call *calls = inbox_take_calls(r->inbox);
    if (!calls)
        return true;
    for (const pending_call *c = calls; c; c = c->next)
        orders_apply(r->frontier, c->request);
    if (!commit(r, err))
        return false;
    inbox_answer(r->inbox, calls);
    return true;
}

/* With --stay a crawl can finish many times. A cluster also does so each time that a node comes or goes. */
static void announce_finish(run *r)
{
    const crawl_state *state = frontier_state(r->frontier);
    int64_t fetched = r->node ? node_cluster_fetched(r->node) : state->totals.fetched,
            work = r->node ? fetched : state->requests;
    error text;
    error_set(&text, "the crawl has finished, with %lld URLs fetched", (long long)fetched);
    if (r->announced_at != work + 1 && (!r->node || node_is_first(r->node)))
        notifier_raise(r->notifier, ALERT_FINISHED, text.text);
    r->announced_at = work + 1;
}

/* Alone, a frontier with nothing to do is the end. In a cluster, all the nodes must agree on it. */
static void check_for_end(run *r)
{
    frontier *f = r->frontier;
    frontier_phase phase = frontier_get_phase(f);
    bool is_idle =
        (phase == FRONTIER_FINISHED || phase == FRONTIER_AT_BUDGET) && !frontier_has_paused_work(f);
    if (r->node)
        node_step(r->node, is_idle, json_get_real(r->progress.live, "rate"));
    bool is_done = r->node ? node_has_seen_finish(r->node) : is_idle;
    if (!r->is_ending && (is_done || !is_idle))
        frontier_note_finished(f, is_done && phase == FRONTIER_FINISHED);
    if (is_done && !r->is_ending)
        announce_finish(r);
    if (signals_received())
        wind_down(r, ENDED_BY_SIGNAL);
    else if (frontier_is_winding_down(f))
        wind_down(r, ENDED_BY_ORDER);
    else if (is_done && !frontier_settings(f)->stay)
        wind_down(r, phase == FRONTIER_AT_BUDGET ? ENDED_AT_PAGES : ENDED_FINISHED);
    else if (frontier_now(f) >= end_time(r))
        wind_down(r, ENDED_AT_TIME);
}

static bool write_until_the_end(run *r, error *err)
{
    frontier *f = r->frontier;
    for (usec next = 0;;) {
        settle_jobs(r, next);
        if (!take_orders(r, err))
            return false;
        frontier_step(f);
        check_for_end(r);
        next = frontier_step(f); /* That may have brought URLs from the cluster, or begun to wind down. */
        if (progress_tick(&r->progress, f, r->scheduler)) {
            if (r->node)
                node_store_view(r->node);
            notifier_step(r->notifier);
        }
        if (frontier_get_phase(f) == FRONTIER_WOUND_DOWN && (!r->node || node_has_left(r->node)))
            break;
        if (frontier_commit_due(f) <= frontier_now(f) || (r->node && node_wants_commit(r->node))) {
            if (!commit(r, err))
                return false;
            next = r->node ? 0 : next; /* The outbox has grown. */
        }
        next = MIN(MIN(next, frontier_commit_due(f)), MIN(r->progress.next_sample, end_time(r)));
    }
    frontier_end(f);
    return commit(r, err);
}

/* What is not sent by then stays in its queue, for the next run. */
static bool send_last_alerts(run *r, error *err)
{
    while (!signals_received() && notifier_is_busy(r->notifier)) {
        settle_jobs(r, frontier_now(r->frontier) + 50 * MILLISECOND);
        notifier_step(r->notifier);
        if (frontier_commit_due(r->frontier) != NEVER && !commit(r, err))
            return false;
    }
    return true;
}

static bool fetch_and_write(run *r, error *err)
{
    frontier *f = r->frontier;
    frontier_set_time(f, moment_now());
    r->engine = engine_start(frontier_settings(f), store_folder(r->store), r->inbox, frontier_now(f),
                             frontier_now(f) - frontier_state(f)->steady_time, err);
    if (!r->engine)
        return false;
    r->scheduler = engine_scheduler(r->engine);
    engine_size size = engine_get_size(r->engine);
    control_server *listener = control_listen(store_folder(r->store), r->inbox, err);
    if (!listener)
        say("%s. The crawl goes on, but takes no orders while it runs", err->text);
    frontier_start(f, r->scheduler, size.seats);
    progress_start(&r->progress, f, size.threads);
    signals_listen(on_signal, r);

    bool ok = (!r->node || node_start(r->node, r->scheduler, r->notifier, err)) && commit(r, err) &&
              write_until_the_end(r, err) && (!r->node || node_check(r->node, err));
    scheduler_stop(r->scheduler);
    progress_end(&r->progress);
    inbox_close(r->inbox);
    control_close(listener);
    ok = ok && send_last_alerts(r, err);
    if (!ok)
        notifier_send_failure(r->notifier, err->text);

    signals_listen(NULL, NULL);
    json_decref(r->progress.live);
    node_close(r->node);
    r->node = NULL;
    return ok;
}

/* A node that ran alone, or in another crawl, would ask the same hosts as the rest of its own cluster. */
static bool stay_in_own_cluster(run *r, error *err)
{
    const membership *m = frontier_membership(r->frontier);
    const nats_address *nats = &r->plan->nats;
    if (m->cluster_id && !nats->urls)
        return FAIL(err,
                    "%s is the node %s of a cluster. Give --cluster, so that no two nodes ask the same host",
                    store_folder(r->store), m->node);
    if (!m->crawl[0] || strcmp(m->crawl, nats->name) == 0)
        return true;
    return FAIL(err, "%s is a node of the crawl '%s', and not of '%s'. Give --name %s",
                store_folder(r->store), m->crawl, nats->name, m->crawl);
}

static bool prepare(run *r, error *err)
{
    frontier *f = r->frontier;
    const run_plan *plan = r->plan;
    if (!stay_in_own_cluster(r, err))
        return false;
    if (plan->nats.urls && !(r->node = node_open(r->store, f, plan, r->inbox, err)))
        return false;
    if (frontier_settings(f)->paused)
        say("the crawl is paused, and waits for tiptoe resume");
    nats_address feed = plan->nats;
    feed.urls = plan->options.publish;
    return (r->notifier = notifier_start(r->store, f, plan->given, &feed, err)) &&
           request_log_open(&r->log, frontier_settings(f)->log, err) && admit_seeds(f, plan->seeds, err) &&
           orders_complete(plan->first_order, SPAN(""), orders_deliver_here, f, NULL, err);
}

bool crawl_run(store *s, const run_plan *plan, run_result *result, error *err)
{
    /* In a cluster the given settings must go over the cluster's, so they wait until it has been joined. */
    run r = {s, plan, frontier_open(s, plan->nats.urls ? NULL : plan->settings, moment_now(), err)};
    if (!r.frontier)
        return false;
    r.inbox = inbox_new((size_t)frontier_settings(r.frontier)->memory / 32);
    crawl_state before = *frontier_state(r.frontier);
    bool ok = prepare(&r, err) && fetch_and_write(&r, err);
    const crawl_state *after = frontier_state(r.frontier);
    *result = (run_result){r.ending, after->crawl_time - before.crawl_time, after->requests - before.requests,
                           frontier_settings(r.frontier)->strict};
    node_close(r.node);
    engine_stop(r.engine);
    notifier_stop(r.notifier);
    request_log_close(&r.log);
    inbox_free(r.inbox);
    frontier_close(r.frontier);
    return ok;
}
