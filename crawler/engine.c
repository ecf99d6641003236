#include "crawler/engine.h"

#include "crawler/loop.h"
#include "crawler/worker.h"
#include "fetch/resolver.h"

#include <sys/resource.h>

/* Of --memory. A host that keeps HTTP/2 connections to two origins takes two thirds of the first. Under a
 * long delay, seats that keep none take a quarter of the second, and their requests come on top of the kept
 * ones. */
#define BYTES_PER_CONNECTION (256 * KIB)
#define BYTES_PER_SEAT (128 * KIB)
#define BYTES_PER_CONNECTION_AMONG_SEATS (640 * KIB)
#define LONG_DELAY (3 * SECOND)
#define BYTES_PER_THREAD (16 * MIB)
#define MOST_CACHE_BYTES (1 * MIB)
#define LEAST_SEATS 1000

#define FIXED_DESCRIPTORS 20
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
    loop dns_loop;
    resolver *resolver;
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
        s->memory / (int64_t)(is_long ? BYTES_PER_CONNECTION_AMONG_SEATS : BYTES_PER_CONNECTION);
    int64_t connections = MIN(possible, s->connections ? s->connections : affordable);
    int64_t wanted = MAX(connections, LEAST_SEATS) * MAX(s->delay / SECOND, 1);
    int64_t seats = MAX(connections, MIN(wanted, is_long ? s->memory / (int64_t)BYTES_PER_SEAT : affordable));
    *size = (engine_size){(unsigned)MIN(threads, connections), (unsigned)connections, (unsigned)seats};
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

static bool start_workers(engine *e, const char *folder, error *err)
{
    size_t share = (size_t)e->settings->memory / e->size.threads;
    for (unsigned i = 0; i < e->size.threads; i++) {
        worker_config config = {i,
                                e->size.threads,
                                {e->settings, e->trust, e->access, share / 16, folder},
                                MIN(share / 64, MOST_CACHE_BYTES),
                                e->scheduler,
                                e->inbox,
                                e->clock_offset};
        if (!(*buf_pointer_at(&e->workers, i) = worker_start(&config, err)))
            return false;
    }
    return true;
}

engine *engine_start(const settings *s, const char *folder, inbox *in, usec crawl_time, usec clock_offset,
                     error *err)
{
    engine *e = mem_zeroed(sizeof *e);
    *e = (engine){.settings = settings_new(s->given, err), .clock_offset = clock_offset, .inbox = in};
    fetch_setup();
    if (e->settings && choose_size(s, &e->size, err) && (e->trust = trust_new(s->ca_file, err)) &&
        (e->access = access_new(e->settings, err)) && loop_open(&e->dns_loop, err) &&
        (e->resolver = resolver_new(&e->dns_loop.uv, e->settings, on_resolved, e, err))) {
        e->scheduler = scheduler_new(&(scheduler_config){e->size.threads, e->size.connections, e->size.seats,
                                                         crawl_time, wake_worker, look_up, e});
        if (start_workers(e, folder, err) && loop_start(&e->dns_loop, "dns", err))
            return e;
    }
    engine_stop(e);
    return NULL;
}

void engine_stop(engine *e)
{
    if (!e)
        return;
    inbox_close(e->inbox);
    BUF_EACH (e->workers, worker *, w)
        worker_stop(*w);
    loop_stop(&e->dns_loop);
    resolver_close(e->resolver);
    loop_close(&e->dns_loop);
    BUF_EACH (e->workers, worker *, w)
        worker_free(*w);
    buf_free(&e->workers);
    scheduler_free(e->scheduler);
    trust_free(e->trust);
    access_free(e->access);
    settings_free(e->settings);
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
