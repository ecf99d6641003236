#include "crawler/worker.h"

#include "base/file.h"
#include "crawler/folder_site.h"
#include "crawler/loop.h"
#include "crawler/reading.h"
#include "url/host.h"

#include <stdatomic.h>

/* Requests that may start before the loop next looks at its sockets. When the core is the limit, those
 * under way then go first, and few handshakes, with their large buffers, are open at once. */
#define STARTS_A_ROUND 16
#define GRACE_MS 1000

struct worker {
    worker_config config;
    loop loop;
    uv_async_t doorbell;
    uv_timer_t timer, lease_timer, grace_timer;
    atomic_bool is_ending;
    usec timer_at;
    unsigned starts, long_reads;
    fetcher *fetcher;
    reader *reader;
};

static usec now_of(const worker *w)
{
    return clock_steady() + w->config.clock_offset;
}

static void on_done(void *context, void *tag, fetch_reply *reply);

static void read_from_folder(worker *w, job *j, const char *folder)
{
    const settings *s = w->config.fetch.settings;
    fetch_reply reply = {.detail = "", .protocol = "file", .sent = true};
    buf file = {0};
    size_t most = job_most_bytes(j, s);
    folder_site_answer(folder, &j->url, &reply, &file);
    reply.unwanted = !job_wants_body(j, s, reply.status, buf_span(&reply.headers), &(span){0});
    if (file.len && !reply.unwanted && !file_read_path(buf_text(&file), most + 1, &reply.body))
        reply.status = 403;
    reply.failure = reply.body.len > most ? FAILURE_TOO_LARGE : FAILURE_NONE;
    buf_free(&file);
    on_done(w, j, &reply);
    reply_free(&reply);
}

static void start_job(worker *w, job *j)
{
    if (j->record.failure) {
        inbox_put(w->config.inbox, j);
        return;
    }
    const settings *s = w->config.fetch.settings;
    const char *folder = s->checks ? folder_of_site(s->folders, host_site(j->url.host)) : NULL;
    if (folder) {
        read_from_folder(w, j, folder);
        return;
    }
    partials_prepare(w->config.partials, j);
    fetch_request request = {
        .url = j->url,
        .session = j->turn.place / w->config.count,
        .occupant = j->turn.occupant,
        .addresses = j->turn.addresses,
        .allow_private = j->allow_private,
        .may_log_in = j->may_log_in,
        .is_redirected = j->discovery.hops,
        .host_gave_pages = j->host_gave_pages,
        .follows_cookie = j->discovery.flags & FOUND_COOKIE_SET,
        .has_come_back = j->discovery.flags & FOUND_TRIED_TWICE,
        .headers = buf_span(&j->headers),
        .keep_connection = j->turn.keep_connection,
        .range = buf_span(&j->range),
        .may_grow_patient = j->kind == JOB_PAGE,
        .is_post = j->part.is_post,
        .upload = buf_span(&j->part.upload),
        .is_anonymous = j->part.is_cross_site,
        .patient = j->kind == JOB_PAGE && (j->discovery.flags & FOUND_AS_ASSET),
        .most_bytes = job_most_bytes(j, s),
        .is_robots = j->kind == JOB_ROBOTS,
        .tag = j,
    };
    fetcher_start(w->fetcher, &request);
}

static void on_timer(uv_timer_t *timer);

/* With the inbox full nothing starts, and the writer rings when it has emptied it. */
static void start_jobs(worker *w)
{
    usec now = now_of(w), ask_again = NEVER;
    for (turn *t; w->starts < STARTS_A_ROUND && inbox_has_room(w->config.inbox) &&
                  (t = scheduler_take(w->config.scheduler, w->config.number, now, &ask_again));) {
        if (++w->starts == STARTS_A_ROUND)
            worker_wake(w);
        start_job(w, job_of(t));
    }
    if (ask_again >= w->timer_at)
        return;
    w->timer_at = ask_again;
    uv_update_time(&w->loop.uv);
    uv_timer_start(&w->timer, on_timer, (uint64_t)((MAX(ask_again - now, 0) + MILLISECOND - 1) / MILLISECOND),
                   0);
}

static void on_timer(uv_timer_t *timer)
{
    worker *w = timer->data;
    w->timer_at = NEVER;
    start_jobs(w);
}

/* Each renewal of a lease rings the doorbell, so this timer runs for as long as there is one. */
static void on_lease_over(uv_timer_t *timer)
{
    worker *w = timer->data;
    usec left = scheduler_abort_time(w->config.scheduler) - now_of(w);
    if (left <= 0)
        fetcher_abort(w->fetcher, false);
    else if (left < DAY)
        uv_timer_start(timer, on_lease_over, (uint64_t)(left / MILLISECOND + 1), 0);
}

static void on_grace_over(uv_timer_t *timer)
{
    fetcher_abort(((worker *)timer->data)->fetcher, true);
}

static void on_doorbell(uv_async_t *doorbell)
{
    worker *w = doorbell->data;
    if (!uv_is_active((uv_handle_t *)&w->lease_timer))
        on_lease_over(&w->lease_timer);
    if (w->is_ending && !uv_is_active((uv_handle_t *)&w->grace_timer))
        uv_timer_start(&w->grace_timer, on_grace_over, GRACE_MS, 0);
    w->starts = 0;
    start_jobs(w);
}

static bool on_sending(void *context, void *tag, const ip_address *address)
{
    const worker *w = context;
    return scheduler_sending(w->config.scheduler, &((job *)tag)->turn, address, now_of(w));
}

static bool on_headers(void *context, void *tag, int status, span headers, span *signature)
{
    const worker *w = context;
    return job_wants_body(tag, w->config.fetch.settings, status, headers, signature);
}

static void hand_in(worker *w, job *j, usec ended)
{
    scheduler_finish(w->config.scheduler, &j->turn, ended);
    j->record.failure = j->turn.failure;
    j->turn.is_urgent |= j->page.reason != NULL;
    inbox_put(w->config.inbox, j);
    start_jobs(w);
}

/* A reply that would hold up the loop's other requests is read on a thread of libuv's. */
typedef struct {
    uv_work_t work;
    worker *worker;
    job *job;
    fetch_reply reply;
    usec ended;
} long_read;

static void read_slowly(uv_work_t *work)
{
    long_read *r = OWNER_OF(work, long_read, work);
    const worker_config *config = &r->worker->config;
    if (partials_are_concerned(r->job, &r->reply))
        partials_join(config->partials, r->job, &r->reply, job_most_bytes(r->job, config->fetch.settings));
    read_large_reply(config->fetch.settings, config->fetch.spill_folder, r->job, &r->reply);
    reply_free(&r->reply);
}

static void on_read(uv_work_t *work, int status)
{
    (void)status;
    long_read *r = OWNER_OF(work, long_read, work);
    r->worker->long_reads--;
    hand_in(r->worker, r->job, r->ended);
    free(r);
}

static void on_done(void *context, void *tag, fetch_reply *reply)
{
    worker *w = context;
    job *j = tag;
    usec ended = now_of(w);
    if (!partials_are_concerned(j, reply) && read_reply(w->reader, j, reply)) {
        hand_in(w, j, ended);
        return;
    }
    long_read *r = mem_zeroed(sizeof *r);
    *r = (long_read){.worker = w, .job = j, .reply = *reply, .ended = ended};
    *reply = (fetch_reply){0};
    w->long_reads++;
    uv_queue_work(&w->loop.uv, &r->work, read_slowly, on_read);
}

worker *worker_start(const worker_config *config, error *err)
{
    worker *w = mem_zeroed(sizeof *w);
    *w = (worker){.config = *config, .timer_at = NEVER};
    if (loop_open(&w->loop, err)) {
        uv_async_init(&w->loop.uv, &w->doorbell, on_doorbell);
        uv_timer_init(&w->loop.uv, &w->timer);
        uv_timer_init(&w->loop.uv, &w->lease_timer);
        uv_timer_init(&w->loop.uv, &w->grace_timer);
        w->grace_timer.data = w->doorbell.data = w->timer.data = w->lease_timer.data = w;
        w->fetcher =
            fetcher_new(&w->loop.uv, &config->fetch, &(fetch_listener){on_sending, on_headers, on_done, w});
        w->reader = reader_new(config->fetch.settings, config->cache_bytes, config->largest_held);
        if (loop_start(&w->loop, "fetch", err))
            return w;
    }
    worker_free(w);
    return NULL;
}

void worker_stop(worker *w)
{
    if (w)
        loop_stop(&w->loop);
}

static void drop_job(void *tag)
{
    job_free(tag);
}

void worker_free(worker *w)
{
    if (!w)
        return;
    while (w->long_reads) /* They borrow from the fetcher. */
        uv_run(&w->loop.uv, UV_RUN_ONCE);
    if (w->fetcher) {
        fetcher_close(w->fetcher, drop_job);
        uv_close((uv_handle_t *)&w->doorbell, NULL);
        uv_close((uv_handle_t *)&w->timer, NULL);
        uv_close((uv_handle_t *)&w->lease_timer, NULL);
        uv_close((uv_handle_t *)&w->grace_timer, NULL);
    }
    loop_close(&w->loop);
    reader_free(w->reader);
    free(w);
}

void worker_wake(worker *w)
{
    uv_async_send(&w->doorbell);
}

void worker_wind_down(worker *w)
{
    w->is_ending = true;
    worker_wake(w);
}
