#include "crawler/engine.h"

#include "crawler/loop.h"
#include "crawler/renderer.h"
#include "crawler/worker.h"
#include "fetch/resolver.h"
#include "settings/values.h"

#include <sys/resource.h>

/* Of --memory. A host that keeps HTTP/2 connections to two origins takes two thirds of the first. Under a
 * long delay, places that keep none take a quarter of the second, and their requests come on top of the kept
 * ones. */
#define BYTES_PER_CONNECTION (256 * KIB)
#define BYTES_PER_PLACE (128 * KIB)
#define BYTES_PER_CONNECTION_AMONG_PLACES (640 * KIB)
#define LONG_DELAY (3 * SECOND)
#define BYTES_PER_THREAD (16 * MIB)
#define MOST_CACHE_BYTES (4 * MIB)
#define LEAST_PLACES 1000

#define FIXED_DESCRIPTORS 25
#define THREAD_DESCRIPTORS 6
/* Two kept, and one in flight beside them. */
#define CONNECTION_DESCRIPTORS 3

struct engine {
    settings *settings;
    engine_size size;
    usec clock_offset;
    trust *trust;
    access_rules *access;
    scheduler *scheduler;
    inbox *inbox;
    const char *folder;
    loop dns_loop;
    resolver *resolver;
    partials *partials;
    renderer *renderer;
    buf workers; /* Of worker *. */
};

static int64_t descriptor_limit(void)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {MAX(limit.rlim_cur, MIN(limit.rlim_max, MIB)), limit.rlim_max};
    return (int64_t)MIN(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur, MIB);
}

static bool choose_size(const settings *s, engine_size *size, error *err)
{
    int64_t descriptors = descriptor_limit(), spare = descriptors - FIXED_DESCRIPTORS;
    int64_t threads = s->threads ? s->threads : MIN(core_count(), s->memory / (int64_t)BYTES_PER_THREAD);
    threads = MIN(threads, spare / (THREAD_DESCRIPTORS + CONNECTION_DESCRIPTORS));
    if (threads < 1)
        return FAIL(err,
                    "%lld file descriptors are too few to crawl: raise the limit (ulimit -n) to 64 or more",
                    (long long)descriptors);
    int64_t possible = (spare - threads * THREAD_DESCRIPTORS) / CONNECTION_DESCRIPTORS;
    /* As many hosts as can keep their connections, which spares handshakes. Under a long delay they
     * would leave the machine idle, so then there are more. */
    bool is_long = s->delay >= LONG_DELAY;
    int64_t affordable =
        s->memory / (int64_t)(is_long ? BYTES_PER_CONNECTION_AMONG_PLACES : BYTES_PER_CONNECTION);
    int64_t connections = MIN(possible, s->connections ? s->connections : affordable);
    int64_t wanted = MAX(connections, LEAST_PLACES) * MAX(s->delay / SECOND, 1);
    int64_t places =
        MAX(connections, MIN(wanted, is_long ? s->memory / (int64_t)BYTES_PER_PLACE : affordable));
    *size = (engine_size){(unsigned)MIN(threads, connections), (unsigned)connections, (unsigned)places};
    return true;
}

static void wake_worker(void *context, unsigned number)
{
    const engine *e = context;
    worker_wake(BUF_ITEMS(e->workers, worker *)[number]);
}

static void look_up(void *context, span name, uint64_t ticket)
{
    resolver_ask(((engine *)context)->resolver, name, ticket);
}

static void on_resolved(void *context, uint64_t ticket, span name, const dns_answer *answer)
{
    engine *e = context;
    dns_answer stand_in = {.addresses.count = 1, .lifetime = 10 * MINUTE};
    if (answer->failure && access_leaves_name_to_proxy(e->access, name, &stand_in.addresses.items[0]))
        answer = &stand_in;
    scheduler_resolved(e->scheduler, ticket, answer->failure, &answer->addresses, answer->lifetime,
                       clock_steady() + e->clock_offset);
}

static bool start_workers(engine *e, error *err)
{
    size_t share = (size_t)e->settings->memory / e->size.threads;
    for (unsigned i = 0; i < e->size.threads; i++) {
        worker_config config = {i,
                                e->size.threads,
                                {e->settings, e->trust, e->access, share / 16, e->folder},
                                MIN(share / 64, MOST_CACHE_BYTES),
                                MIN(share / 16, LARGEST_HELD_BODY),
                                e->partials,
                                e->scheduler,
                                e->inbox,
                                e->clock_offset};
        if (!(*buf_pointer_at(&e->workers, i) = worker_start(&config, err)))
            return false;
    }
    return true;
}

static bool start_threads(engine *e, const settings *s, error *err)
{
    e->partials = partials_open(e->folder);
    bool ok = (e->settings = settings_new(s->given, err)) && (e->trust = trust_new(s->ca_file, err)) &&
              (e->access = access_new(e->settings, err)) && loop_open(&e->dns_loop, err) &&
              (e->resolver = resolver_new(&e->dns_loop.uv, e->settings, on_resolved, e, err)) &&
              (e->renderer = renderer_start(e->settings, e->folder, e->inbox, err)) &&
              start_workers(e, err) && loop_start(&e->dns_loop, "dns", err);
    if (ok)
        scheduler_set_listener(e->scheduler, &(scheduler_listener){wake_worker, look_up, e});
    return ok;
}

void engine_halt(engine *e)
{
    if (!e)
        return;
    BUF_EACH (e->workers, worker *, w)
        worker_stop(*w);
    loop_stop(&e->dns_loop);
    renderer_stop(e->renderer);
    e->renderer = NULL;
    scheduler_set_listener(e->scheduler, &(scheduler_listener){0});
}

static void free_threads(engine *e)
{
    engine_halt(e);
    resolver_close(e->resolver);
    loop_close(&e->dns_loop);
    BUF_EACH (e->workers, worker *, w)
        worker_free(*w);
    buf_free(&e->workers);
    partials_close(e->partials);
    trust_free(e->trust);
    access_free(e->access);
    settings_free(e->settings);
    *e = (engine){.size = e->size,
                  .clock_offset = e->clock_offset,
                  .scheduler = e->scheduler,
                  .inbox = e->inbox,
                  .folder = e->folder};
}

engine *engine_start(const settings *s, const char *folder, inbox *in, usec crawl_time, usec clock_offset,
                     error *err)
{
    engine_size size;
    if (!choose_size(s, &size, err))
        return NULL;
    engine *e = mem_zeroed(sizeof *e);
    *e = (engine){.size = size,
                  .clock_offset = clock_offset,
                  .inbox = in,
                  .folder = folder,
                  .scheduler = scheduler_new(
                      &(scheduler_config){size.threads, size.connections, size.places, crawl_time})};
    fetch_setup();
    if (start_threads(e, s, err))
        return e;
    engine_free(e);
    return NULL;
}

bool engine_suits(const engine *e, const settings *s)
{
    return !settings_differ_for_workers(e->settings->given, s->given);
}

bool engine_renew(engine *e, const settings *s, error *err)
{
    free_threads(e);
    return start_threads(e, s, err);
}

void engine_free(engine *e)
{
    if (!e)
        return;
    free_threads(e);
    scheduler_free(e->scheduler);
    free(e);
}

scheduler *engine_scheduler(const engine *e)
{
    return e->scheduler;
}

engine_size engine_get_size(const engine *e)
{
    return e->size;
}

void engine_wake_workers(engine *e)
{
    BUF_EACH (e->workers, worker *, w)
        worker_wake(*w);
}

void engine_wind_down(engine *e)
{
    scheduler_stop(e->scheduler);
    BUF_EACH (e->workers, worker *, w)
        worker_wind_down(*w);
}

void engine_take_issuer(void *context, span file)
{
    trust_add_issuer(((engine *)context)->trust, file);
}

static void take_for_browser(void *context, job *j)
{
    renderer_take(((engine *)context)->renderer, j);
}

static void recall_from_browser(void *context, unsigned slot)
{
    renderer_recall(((engine *)context)->renderer, slot);
}

browser_port engine_browser_port(engine *e)
{
    return (browser_port){take_for_browser, recall_from_browser, e};
}

bool engine_is_sound(const engine *e, error *err)
{
    return renderer_is_sound(e->renderer, err);
}
