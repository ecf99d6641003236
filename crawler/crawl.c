#include "crawler/crawl.h"

#include "base/log.h"
#include "control/joining.h"
#include "control/service.h"
#include "control/socket.h"
#include "crawler/engine.h"
#include "crawler/progress.h"
#include "crawler/request_log.h"
#include "crawler/signals.h"
#include "monitor/print.h"
#include "notify/notifier.h"
#include "settings/values.h"

#define READER_CHECK_EVERY (100 * MILLISECOND)

typedef struct {
    store *store;
    const run_plan *plan;
    frontier *frontier;
    executor executor;
    inbox *inbox;
    joining cluster; /* Its node is NULL on one machine. */
    service *service;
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

static void ring_writer(void *context)
{
    inbox_ring(((run *)context)->inbox);
}

static void on_signal(void *context)
{
    scheduler_stop(((run *)context)->scheduler);
    ring_writer(context);
}

static void on_lost_node(void *context, const char *text)
{
    notifier_raise(((run *)context)->notifier, ALERT_NODE_LOST, text);
}

static bool on_order(void *context, order_call *call)
{
    return inbox_call(((run *)context)->inbox, call);
}

static void wind_down(run *r, ending why)
{
    if (r->is_ending)
        return;
    r->is_ending = true;
    r->ending = why;
    engine_wind_down(r->engine);
    frontier_set_draining(r->frontier, true);
    if (r->cluster.node)
        node_leave(r->cluster.node);
    unsigned in_flight = scheduler_in_flight(r->scheduler);
    if (why == ENDED_BY_SIGNAL && in_flight)
        say("stopping after the %u requests in flight. A second signal stops at once, which is safe too",
            in_flight);
}

static usec end_time(const run *r)
{
    return r->is_ending ? NEVER : r->progress.started + frontier_settings(r->frontier)->max_time;
}

static bool commit(run *r, error *err)
{
    usec started = clock_steady();
    if (started >= r->next_reader_check) {
        store_release_readers(r->store);
        r->next_reader_check = started + READER_CHECK_EVERY;
    }
    progress_store(&r->progress, r->frontier, r->scheduler);
    if (r->cluster.node)
        node_store_view(r->cluster.node);
    notifier_step(r->notifier);
    request_log_flush(&r->log);
    bool ok = replica_commit(r->executor.replica, err);
    notifier_committed(r->notifier);
    r->progress.committing += clock_steady() - started;
    return ok;
}

static bool settle_jobs(run *r, usec until, error *err)
{
    bool was_full, ok = true;
    frontier_set_time(r->frontier, moment_now());
    job *jobs = inbox_take(r->inbox, until - frontier_now(r->frontier), &was_full);
    if (was_full)
        engine_wake_workers(r->engine);
    frontier_set_time(r->frontier, moment_now());
    for (job *next; jobs; jobs = next) {
        next = jobs->next;
        if (!jobs->is_from_browser)
            request_log_add(&r->log, jobs);
        frontier_settle(r->frontier, jobs);
        ok = ok && (!frontier_is_heavy(r->frontier) || commit(r, err));
    }
    return ok;
}

/* An order is answered only once it is durable. */
static bool take_orders(run *r, error *err)
{
    pending_call *calls = inbox_take_calls(r->inbox);
    if (!calls)
        return true;
    for (const pending_call *c = calls; c; c = c->next) {
        order_call *call = c->request;
        call->is_refused = !execute(&r->executor, call->order, &call->result, &call->refusal);
    }
    if (!commit(r, err))
        return false;
    inbox_answer(r->inbox, calls);
    return true;
}

/* With --stay a crawl can finish many times. A cluster also does so each time that a node comes or goes. */
static void announce_finish(run *r)
{
    const crawl_state *state = frontier_state(r->frontier);
    node *n = r->cluster.node;
    int64_t fetched = n ? node_cluster_fetched(n) : state->totals.fetched,
            work = n ? fetched : state->requests;
    error text;
    error_set(&text, "the crawl has finished, with %lld URLs fetched", (long long)fetched);
    if (r->announced_at != work + 1 && (!n || node_is_first(n)))
        notifier_raise(r->notifier, ALERT_FINISHED, text.text);
    r->announced_at = work + 1;
}

static bool start_node(run *r, error *err)
{
    const char *name = replica_membership(r->executor.replica)->node;
    return (r->service =
                service_start(r->store, &r->plan->nats, name, node_member_id(r->cluster.node), err)) &&
           node_start(r->cluster.node, r->scheduler, err);
}

static void rejoin_if_cut_off(run *r)
{
    error ignored;
    if (!node_must_rejoin(r->cluster.node))
        return;
    service_stop(r->service);
    r->service = NULL;
    if (joining_join(&r->cluster, NULL, &ignored) && start_node(r, &ignored))
        say("this node has joined the cluster again");
    else
        node_disconnect(r->cluster.node);
}

/* Alone, a frontier with nothing to do is the end. In a cluster, all the nodes must agree on it.
 * Gives whether the node has more to do at once. */
static bool check_for_end(run *r)
{
    frontier *f = r->frontier;
    node *n = r->cluster.node;
    frontier_phase phase = frontier_get_phase(f);
    bool is_idle =
        (phase == FRONTIER_FINISHED || phase == FRONTIER_AT_BUDGET) && !frontier_has_paused_work(f);
    if (n)
        rejoin_if_cut_off(r);
    bool has_more = n && node_step(n, is_idle, json_get_real(r->progress.live, "rate"));
    bool is_done = n ? node_has_seen_finish(n) : is_idle;
    if (!r->is_ending && (is_done || !is_idle))
        frontier_note_finished(f, is_done && phase == FRONTIER_FINISHED);
    if (is_done && !r->is_ending)
        announce_finish(r);

    if (signals_received())
        wind_down(r, ENDED_BY_SIGNAL);
    else if (r->executor.stop_is_asked)
        wind_down(r, ENDED_BY_ORDER);
    else if (is_done && !frontier_settings(f)->stay)
        wind_down(r, phase == FRONTIER_AT_BUDGET ? ENDED_AT_BUDGET : ENDED_FINISHED);
    else if (frontier_now(f) >= end_time(r))
        wind_down(r, ENDED_AT_TIME);
    return has_more;
}

/* Without a login that another node has brought, this one would store what a stranger is shown. */
static bool has_logins(const run *r, error *err)
{
    return !r->cluster.node || settings_check_credentials(frontier_settings(r->frontier)->given, err);
}

/* Another node may bring settings that the workers have read once and for all. They are then replaced. */
static bool follow_settings(run *r, error *err)
{
    if (r->is_ending || !r->cluster.node || !r->executor.has_reconfigured)
        return true;
    if (!has_logins(r, &(error){""})) {
        wind_down(r, ENDED_BY_ORDER);
        return true;
    }
    bool is_stale = !engine_suits(r->engine, frontier_settings(r->frontier));
    frontier_set_draining(r->frontier, is_stale);
    r->executor.has_reconfigured = is_stale;
    return !is_stale || frontier_get_phase(r->frontier) != FRONTIER_DRAINED ||
           (engine_renew(r->engine, frontier_settings(r->frontier), err) && follow_settings(r, err));
}

/* What has been fetched so far is kept. */
static bool fail_after_commit(run *r, error *err)
{
    commit(r, err);
    return false;
}

static bool write_until_the_end(run *r, error *err)
{
    frontier *f = r->frontier;
    replica *own = r->executor.replica;
    node *n = r->cluster.node;
    for (usec next = 0;;) {
        if (!settle_jobs(r, next, err) || !take_orders(r, err))
            return false;
        if (!engine_is_sound(r->engine, err))
            return fail_after_commit(r, err);
        next = frontier_step(f);
        bool was_ending = r->is_ending, has_more = check_for_end(r);
        if (!follow_settings(r, err))
            return false;
        if (n || was_ending != r->is_ending) /* That may have brought URLs, or begun to wind down. */
            next = frontier_step(f);
        if (progress_tick(&r->progress, f, r->scheduler)) {
            if (n)
                node_store_view(n);
            notifier_step(r->notifier);
        }
        if (r->is_ending && frontier_get_phase(f) == FRONTIER_DRAINED && (!n || node_has_left(n)))
            break;
        if (replica_commit_due(own) <= frontier_now(f) || (n && node_wants_commit(n))) {
            if (!commit(r, err))
                return false;
            has_more |= n != NULL; /* The outbox has grown. */
        }
        next =
            has_more ? 0 : MIN(MIN(next, replica_commit_due(own)), MIN(r->progress.next_sample, end_time(r)));
    }
    frontier_end(f);
    return commit(r, err);
}

/* What is not sent by then stays in its queue, for the next run. */
static bool send_last_alerts(run *r, error *err)
{
    while (!signals_received() && notifier_is_busy(r->notifier)) {
        if (!settle_jobs(r, frontier_now(r->frontier) + 50 * MILLISECOND, err))
            return false;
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
    control_server *listener = control_listen(store_folder(r->store), on_order, r, err);
    if (!listener)
        say("%s. The crawl goes on, but takes no orders while it runs", err->text);
    frontier_start(f, r->scheduler, size.places);
    browser_port port = engine_browser_port(r->engine);
    frontier_use_browser(f, &port);
    frontier_listen_for_issuers(f, engine_take_issuer, r->engine);
    progress_start(&r->progress, f, size.threads);
    signals_listen(on_signal, r);

    bool ok = commit(r, err) && (!r->cluster.node || start_node(r, err)) && write_until_the_end(r, err) &&
              has_logins(r, err);
    scheduler_stop(r->scheduler);
    progress_end(&r->progress);
    inbox_close(r->inbox);
    control_close(listener);
    ok = ok && send_last_alerts(r, err);
    if (!ok)
        notifier_send_failure(r->notifier, err->text);
    signals_listen(NULL, NULL);
    json_decref(r->progress.live);
    return ok;
}

/* A node that ran alone, or in another crawl, would ask the same hosts as the rest of its own cluster. */
static bool join_own_cluster(run *r, error *err)
{
    const membership *m = replica_membership(r->executor.replica);
    const run_plan *plan = r->plan;
    if (!plan->nats.urls)
        return !m->cluster_id ||
               FAIL(err,
                    "%s is the node %s of a cluster. Give --cluster, so that no two nodes ask the same host",
                    store_folder(r->store), m->node);
    if (m->crawl[0] && strcmp(m->crawl, plan->nats.name) != 0)
        return FAIL(err, "%s is a node of the crawl '%s', and not of '%s'. Give --name %s",
                    store_folder(r->store), m->crawl, plan->nats.name, m->crawl);
    r->cluster.executor = &r->executor;
    r->cluster.node = node_new(&(node_config){r->store, r->executor.replica, plan->nats, plan->options.node,
                                              (unsigned)plan->options.weight, plan->options.lease,
                                              ring_writer, on_lost_node, r, joining_obey, &r->cluster});
    return joining_join(&r->cluster, plan->settings, err);
}

static bool add_seeds(run *r, error *err)
{
    buf batch = {0};
    order_result result = {0};
    bool ok = true;
    while (ok && r->plan->seeds && (ok = seed_list_next(r->plan->seeds, &batch, err)) && batch.len)
        ok = execute_whole(&r->executor, (order){ORDER_ADD, .seeds = buf_span(&batch)}, &result, err);
    /* With the default folder it is easy to add to an old crawl, under its settings, without meaning to. */
    int64_t pages = frontier_state(r->frontier)->totals.pages;
    if (result.counts[RESULT_ADDED] && pages && !r->cluster.node)
        say("adding to a crawl that holds %s, with its stored settings (a delay of %s). For a new crawl, "
            "give another --dir",
            format_amount(pages, "page").text, format_duration(frontier_settings(r->frontier)->delay).text);
    buf_free(&batch);
    return ok;
}

static bool prepare(run *r, error *err)
{
    const run_plan *plan = r->plan;
    if (!join_own_cluster(r, err))
        return false;
    if (frontier_settings(r->frontier)->paused)
        say("the crawl is paused, and waits for tiptoe resume");
    nats_address feed = plan->nats;
    feed.urls = plan->options.publish;
    return (r->notifier = notifier_start(r->store, r->frontier, replica_membership(r->executor.replica)->node,
                                         plan->given, &feed, err)) &&
           request_log_open(&r->log, frontier_settings(r->frontier)->log, err) && add_seeds(r, err) &&
           (!plan->first_order || execute_whole(&r->executor, *plan->first_order, &(order_result){0}, err));
}

bool crawl_run(store *s, const run_plan *plan, run_result *result, error *err)
{
    /* In a cluster the given settings must go over the cluster's, so they wait until it has been joined. */
    run r = {s, plan, frontier_open(s, plan->nats.urls ? NULL : plan->settings, moment_now(), err)};
    if (!r.frontier)
        return false;
    r.executor.replica = replica_new(r.frontier);
    r.inbox = inbox_new((size_t)frontier_settings(r.frontier)->memory / 32);
    crawl_state before = *frontier_state(r.frontier);
    bool ok = prepare(&r, err) && fetch_and_write(&r, err);
    const crawl_state *after = frontier_state(r.frontier);
    *result = (run_result){r.ending,
                           after->crawl_time - before.crawl_time,
                           after->requests - before.requests,
                           frontier_settings(r.frontier)->strict,
                           frontier_spent_budget(r.frontier),
                           after->stored != before.stored};
    service_stop(r.service);
    node_free(r.cluster.node);
    engine_halt(r.engine);
    notifier_stop(r.notifier);
    request_log_close(&r.log);
    frontier_close(r.frontier);
    replica_free(r.executor.replica);
    engine_free(r.engine);
    inbox_free(r.inbox);
    return ok;
}
