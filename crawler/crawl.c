#include "crawler/crawl.h"

#include "base/log.h"
#include "crawler/control.h"
#include "crawler/engine.h"
#include "crawler/progress.h"
#include "crawler/request_log.h"
#include "crawler/signals.h"

#define READER_CHECK_EVERY SECOND

typedef struct {
    store *store;
    frontier *frontier;
    engine *engine;
    scheduler *scheduler;
    inbox *inbox;
    progress progress;
    request_log log;
    usec next_reader_check;
    ending ending;
} run;

static bool admit_seeds(frontier *f, seed_pile *seeds, error *err)
{
    buf batch = {0};
    seed_counts counts = {0};
    bool ok = true;
    while (seeds && (ok = seed_pile_next(seeds, &batch, err)) && batch.len)
        seeds_admit(f, buf_span(&batch), &counts);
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
    if (r->ending != ENDED_FINISHED)
        return;
    r->ending = why;
    scheduler_stop(r->scheduler);
    frontier_wind_down(r->frontier);
    unsigned in_flight = scheduler_in_flight(r->scheduler);
    if (why == ENDED_BY_SIGNAL && in_flight)
        say("stopping after the %u requests in flight. A second signal stops at once, which is safe too",
            in_flight);
}

static usec end_time(const run *r)
{
    return r->progress.started + frontier_settings(r->frontier)->max_time;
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
    request_log_flush(&r->log);
    bool ok = frontier_commit(r->frontier, err);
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

static bool write_until_the_end(run *r, error *err)
{
    frontier *f = r->frontier;
    for (usec next = 0;;) {
        settle_jobs(r, next);
        if (!take_orders(r, err))
            return false;
        if (signals_received() || frontier_now(f) >= end_time(r) || frontier_is_winding_down(f))
            wind_down(r, signals_received()            ? ENDED_BY_SIGNAL
                         : frontier_is_winding_down(f) ? ENDED_BY_ORDER
                                                       : ENDED_AT_TIME);
        next = frontier_step(f);
        progress_tick(&r->progress, f, r->scheduler);
        frontier_phase phase = frontier_get_phase(f);
        const settings *s = frontier_settings(f);
        if (phase == FRONTIER_WOUND_DOWN ||
            (phase != FRONTIER_BUSY && !s->stay && !frontier_has_paused_work(f)))
            break;
        frontier_note_finished(f, phase == FRONTIER_FINISHED);
        if (frontier_commit_due(f) <= frontier_now(f) && !commit(r, err))
            return false;
        next = MIN(MIN(next, frontier_commit_due(f)), r->progress.next_sample);
        if (r->ending == ENDED_FINISHED)
            next = MIN(next, end_time(r));
    }
    if (frontier_get_phase(f) == FRONTIER_AT_BUDGET)
        r->ending = ENDED_AT_PAGES;
    frontier_end(f);
    return commit(r, err);
}

static bool fetch_and_write(run *r, error *err)
{
    frontier *f = r->frontier;
    frontier_set_time(f, moment_now());
    r->engine = engine_start(frontier_settings(f), store_folder(r->store), frontier_now(f),
                             frontier_now(f) - frontier_state(f)->steady_time, err);
    if (!r->engine)
        return false;
    r->scheduler = engine_scheduler(r->engine);
    r->inbox = engine_inbox(r->engine);
    engine_size size = engine_get_size(r->engine);
    control_server *listener = control_listen(store_folder(r->store), r->inbox, err);
    if (!listener)
        say("%s. The crawl goes on, but takes no orders while it runs", err->text);
    frontier_start(f, r->scheduler, size.seats);
    progress_start(&r->progress, f, size.threads);
    signals_listen(on_signal, r);

    bool ok = commit(r, err) && write_until_the_end(r, err);

    signals_listen(NULL, NULL);
    scheduler_stop(r->scheduler);
    progress_end(&r->progress);
    inbox_close(r->inbox);
    control_close(listener);
    engine_stop(r->engine);
    return ok;
}

bool crawl_run(store *s, const run_plan *plan, run_result *result, error *err)
{
    run r = {.store = s, .frontier = frontier_open(s, plan->settings, moment_now(), err)};
    if (!r.frontier)
        return false;
    crawl_state before = *frontier_state(r.frontier);
    if (frontier_settings(r.frontier)->paused)
        say("the crawl is paused, and waits for tiptoe resume");
    bool ok = request_log_open(&r.log, frontier_settings(r.frontier)->log, err) &&
              admit_seeds(r.frontier, plan->seeds, err) &&
              orders_complete(plan->first_order, SPAN(""), orders_deliver_here, r.frontier, NULL, err) &&
              fetch_and_write(&r, err);
    request_log_close(&r.log);
    const crawl_state *after = frontier_state(r.frontier);
    *result = (run_result){r.ending, after->crawl_time - before.crawl_time, after->requests - before.requests,
                           frontier_settings(r.frontier)->strict};
    frontier_close(r.frontier);
    return ok;
}
