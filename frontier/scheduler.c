#include "frontier/scheduler.h"

#include "base/digest.h"
#include "base/heap.h"
#include "frontier/addresses.h"
#include "frontier/name.h"
#include "frontier/pace.h"

#include <pthread.h>
#include <utlist.h>

/* Among ready hosts, these move one ahead or behind in time. Being bounded, they starve nobody. */
#define PRIORITY_LEAD (2 * SECOND)
#define DEPTH_LAG (100 * MILLISECOND)
#define DEEPEST_LAGGED 20
#define BANDWIDTH_BURST (100 * MILLISECOND)
#define FIRST_GUESS_BYTES 16384
#define NAMES 2 /* A host and its www twin. */

typedef struct seat {
    struct seat *prev, *next; /* Among the free. */
    unsigned number;
    host_id host;
    uint64_t tenant;
    bool is_free, is_busy, is_halted;
    pace pace;
    seat_terms terms;
    job *jobs;
    unsigned job_count, last_feed;
    int64_t charged;
    name_state names[NAMES];
    heap_node turn;
    waiter waiter;
} seat;

typedef struct {
    heap resting, ready;
    unsigned in_flight, most_in_flight;
    usec asleep_until; /* 0 while it is sure to ask again. */
} worker;

struct scheduler {
    pthread_mutex_t lock;
    scheduler_config config;
    buf seats; /* Of seat *, by number. */
    seat *free_seats;
    worker *workers;
    address_book addresses;
    uint64_t serial;
    usec run_until, abort_at;
    bool is_stopped;
    slot_set slots;
    int64_t bandwidth, usual_bytes; /* The first is 0 for no cap. */
    usec paid_until;
};

static seat *seat_at(const scheduler *s, unsigned number)
{
    return BUF_ITEMS(s->seats, seat *)[number];
}

static worker *worker_of(const scheduler *s, const seat *st)
{
    return &s->workers[st->number % s->config.workers];
}

static void wake(scheduler *s, worker *w, usec by)
{
    if (by >= w->asleep_until)
        return;
    w->asleep_until = 0;
    s->config.wake(s->config.context, (unsigned)(w - s->workers));
}

static void rest_until(scheduler *s, seat *st, usec when)
{
    worker *w = worker_of(s, st);
    heap_put(&w->resting, &st->turn, when);
    if (w->in_flight < w->most_in_flight)
        wake(s, w, when);
}

static void on_address_free(void *context, waiter *w, usec when)
{
    rest_until(context, OWNER_OF(w, seat, waiter), when);
}

scheduler *scheduler_new(const scheduler_config *config)
{
    scheduler *s = mem_zeroed(sizeof *s);
    *s = (scheduler){.config = *config,
                     .run_until = NEVER,
                     .abort_at = NEVER,
                     .usual_bytes = FIRST_GUESS_BYTES,
                     .addresses = {.start = config->start, .call = on_address_free, .context = s}};
    pthread_mutex_init(&s->lock, NULL);
    memset(&s->slots, 0xff, sizeof s->slots);
    s->workers = mem_zeroed(config->workers * sizeof *s->workers);
    for (unsigned i = 0; i < config->workers; i++)
        s->workers[i] =
            (worker){.most_in_flight = (config->connections + config->workers - 1 - i) / config->workers,
                     .asleep_until = NEVER};
    return s;
}

void scheduler_free(scheduler *s)
{
    if (!s)
        return;
    BUF_EACH (s->seats, seat *, st) {
        job_free_list((*st)->jobs);
        free(*st);
    }
    for (unsigned i = 0; i < s->config.workers; i++) {
        heap_free(&s->workers[i].resting);
        heap_free(&s->workers[i].ready);
    }
    addresses_free(&s->addresses);
    buf_free(&s->seats);
    free(s->workers);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

void scheduler_set_limits(scheduler *s, usec address_delay, int64_t bandwidth)
{
    pthread_mutex_lock(&s->lock);
    s->addresses.delay = address_delay;
    s->bandwidth = bandwidth < NEVER ? bandwidth : 0;
    s->paid_until = 0;
    pthread_mutex_unlock(&s->lock);
}

void scheduler_set_lease(scheduler *s, const slot_set *slots, usec until, usec grace)
{
    pthread_mutex_lock(&s->lock);
    for (unsigned i = 0; !s->is_stopped && until > s->run_until && i < s->config.workers; i++)
        wake(s, &s->workers[i], 0);
    s->slots = *slots;
    s->run_until = s->is_stopped ? 0 : until;
    s->abort_at = until + grace;
    pthread_mutex_unlock(&s->lock);
}

usec scheduler_abort_time(scheduler *s)
{
    pthread_mutex_lock(&s->lock);
    usec time = s->abort_at;
    pthread_mutex_unlock(&s->lock);
    return time;
}

void scheduler_stop(scheduler *s)
{
    pthread_mutex_lock(&s->lock);
    s->is_stopped = true;
    s->run_until = 0;
    pthread_mutex_unlock(&s->lock);
}

static seat *find_free_seat(scheduler *s, host_id host, unsigned last)
{
    unsigned count = (unsigned)BUF_COUNT(s->seats, seat *);
    seat *st =
        last < count && seat_at(s, last)->is_free && seat_at(s, last)->host == host ? seat_at(s, last) : NULL;
    if (!st && count >= s->config.seats)
        st = s->free_seats;
    if (st) {
        DL_DELETE(s->free_seats, st);
        return st;
    }
    st = mem_zeroed(sizeof *st);
    st->number = count;
    *buf_pointer_at(&s->seats, count) = st;
    return st;
}

unsigned scheduler_enter(scheduler *s, host_id host, const pace *p, unsigned last)
{
    pthread_mutex_lock(&s->lock);
    seat *st = find_free_seat(s, host, last);
    if (!st->tenant || st->host != host)
        *st = (seat){.number = st->number, .host = host, .tenant = ++s->serial};
    st->is_free = false;
    st->is_halted = true;
    st->pace = *p;
    unsigned number = st->number;
    pthread_mutex_unlock(&s->lock);
    return number;
}

void scheduler_leave(scheduler *s, unsigned number)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, number);
    st->is_free = true;
    DL_APPEND(s->free_seats, st);
    pthread_mutex_unlock(&s->lock);
}

/* The state of the name that the seat's next job needs. Asks for it if it is missing or old. */
static name_state *next_name(scheduler *s, seat *st, usec now)
{
    span text = st->jobs->url.host;
    name_state *name = &st->names[span_starts(text, SPAN("www."))];
    uint64_t hash = hash_of(text, 0);
    if (name->hash != hash)
        *name = (name_state){.hash = hash};
    if (!name->ticket && !name->failure && now >= name->renew_at) {
        name->ticket = ++s->serial << 32 | st->number;
        s->config.look_up(s->config.context, text, name->ticket);
    }
    return name;
}

/* Puts a seat that is in no heap and no line on its way, if it has anything to do. */
static void schedule(scheduler *s, seat *st, usec now)
{
    if (!st->jobs || st->is_busy || st->is_halted || st->turn.home || st->waiter.line)
        return;
    next_name(s, st, now);
    rest_until(s, st, MAX(pace_ready_at(&st->pace, st->terms.delay), now));
}

void scheduler_feed(scheduler *s, unsigned number, job *jobs, usec now)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, number);
    for (job *j = jobs, *next; j; j = next, st->job_count++) {
        next = j->next;
        if (j->kind == JOB_ROBOTS)
            DL_PREPEND(st->jobs, j);
        else
            DL_APPEND(st->jobs, j);
    }
    st->last_feed = st->job_count;
    schedule(s, st, now);
    pthread_mutex_unlock(&s->lock);
}

static void halt(scheduler *s, seat *st)
{
    st->is_halted = true;
    heap_remove(&st->turn);
    if (!st->is_busy)
        addresses_release(&s->addresses, &st->waiter, NULL, 0);
}

job *scheduler_recall(scheduler *s, unsigned number)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, number);
    job *jobs = st->jobs;
    st->jobs = NULL;
    st->job_count = 0;
    halt(s, st);
    pthread_mutex_unlock(&s->lock);
    return jobs;
}

void scheduler_resume(scheduler *s, unsigned number, const seat_terms *terms, usec now)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, number);
    st->is_halted = false;
    st->terms = *terms;
    st->pace.crawl_delay = terms->crawl_delay;
    schedule(s, st, now);
    pthread_mutex_unlock(&s->lock);
}

void scheduler_resolved(scheduler *s, uint64_t ticket, failure f, const address_list *addresses,
                        usec lifetime, usec now)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, (unsigned)(ticket & UINT32_MAX));
    for (name_state *name = st->names; name < st->names + NAMES; name++)
        if (name->ticket == ticket)
            name_take_answer(name, f, addresses, lifetime, now);
    schedule(s, st, now);
    pthread_mutex_unlock(&s->lock);
}

/* A request is charged a usual reply as it starts, and the difference at its end. */
static void charge(scheduler *s, int64_t bytes, usec now)
{
    if (s->bandwidth)
        s->paid_until = MAX(s->paid_until, now - BANDWIDTH_BURST) + bytes * SECOND / s->bandwidth;
}

static job *pop_job(seat *st)
{
    job *j = st->jobs;
    DL_DELETE(st->jobs, j);
    st->job_count--;
    j->seat = st->number;
    j->tenant = st->tenant;
    return j;
}

static job *hand_back(scheduler *s, seat *st, failure f)
{
    job *j = pop_job(st);
    halt(s, st);
    j->record.failure = f;
    j->pace = st->pace;
    j->halts_host = j->is_urgent = true;
    return j;
}

/* NULL if the seat must wait for its name or its address, either of which will bring it back. */
static job *try_turn(scheduler *s, seat *st, usec now)
{
    if (now >= st->jobs->expires || !slots_have(&s->slots, host_slot(st->host)))
        return hand_back(s, st, FAILURE_WITHDRAWN);
    name_state *name = next_name(s, st, now);
    if (name->failure) {
        failure f = name->failure;
        *name = (name_state){0};
        return hand_back(s, st, f);
    }
    /* An answer that runs out while its host stands in line is used all the same, or a short TTL
     * would send the host to the back for ever. */
    if (!name->addresses.count || (now >= name->expires && !st->waiter.line)) {
        addresses_release(&s->addresses, &st->waiter, NULL, now);
        return NULL;
    }
    unsigned longest_line = MAX(s->config.seats / 4, 16);
    if (!addresses_claim(&s->addresses, &st->waiter, &name->addresses.items[0], now, longest_line,
                         &st->jobs->come_back))
        return st->jobs->come_back ? hand_back(s, st, FAILURE_WITHDRAWN) : NULL;
    job *j = pop_job(st);
    j->addresses = name->addresses;
    j->keep_connection = st->number < s->config.connections;
    st->is_busy = true;
    charge(s, st->charged = s->usual_bytes, now);
    worker_of(s, st)->in_flight++;
    return j;
}

static void rouse(worker *w, usec now)
{
    for (heap_node *top; (top = heap_top(&w->resting)) && top->key <= now;) {
        const seat *st = OWNER_OF(top, seat, turn);
        usec lag =
            MIN(st->jobs->discovery.depth, DEEPEST_LAGGED) * DEPTH_LAG - st->terms.priority * PRIORITY_LEAD;
        heap_put(&w->ready, top, top->key + lag);
    }
}

job *scheduler_take(scheduler *s, unsigned number, usec now, usec *ask_again)
{
    pthread_mutex_lock(&s->lock);
    worker *w = &s->workers[number];
    w->asleep_until = 0;
    job *j = NULL;
    bool may_start = w->in_flight < w->most_in_flight && now < s->run_until;
    for (heap_node *top;
         may_start && !j && now >= s->paid_until && (rouse(w, now), top = heap_top(&w->ready));) {
        heap_remove(top);
        j = try_turn(s, OWNER_OF(top, seat, turn), now);
    }
    usec next = heap_top(&w->ready) ? now : heap_top(&w->resting) ? heap_top(&w->resting)->key : NEVER;
    if (!j)
        *ask_again = w->asleep_until = may_start ? MAX(next, s->paid_until) : NEVER;
    pthread_mutex_unlock(&s->lock);
    return j;
}

bool scheduler_sending(scheduler *s, const job *j, const ip_address *address, usec now)
{
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, j->seat);
    bool allowed = now < s->run_until && slots_have(&s->slots, host_slot(st->host));
    addresses_release(&s->addresses, &st->waiter, allowed ? address : NULL, now);
    for (name_state *name = st->names; name < st->names + NAMES; name++)
        name_prefer(name, address);
    pthread_mutex_unlock(&s->lock);
    return allowed;
}

void scheduler_finish(scheduler *s, job *j, usec now)
{
    const fetch_record *r = &j->record;
    pthread_mutex_lock(&s->lock);
    seat *st = seat_at(s, j->seat);
    worker *w = worker_of(s, st);
    w->in_flight--;
    w->asleep_until = 0;
    st->is_busy = false;
    charge(s, (int64_t)j->wire_bytes - st->charged, now);
    s->usual_bytes += ((int64_t)j->wire_bytes - s->usual_bytes) / 16;
    /* A connection that failed was a knock on the address too. */
    addresses_release(&s->addresses, &st->waiter,
                      j->sent || r->failure == FAILURE_PRIVATE ? NULL : &j->addresses.items[0], now);
    if (r->status)
        addresses_note_reply(&s->addresses, &j->address, st->host, status_is_overload(r->status), now);
    /* A server that refuses the connection has no need of a rest. */
    if (j->sent || (r->failure != FAILURE_REFUSED && r->failure != FAILURE_PRIVATE))
        pace_note_end(
            &st->pace, st->terms.delay, now,
            &(pace_event){j->sent, r->failure, r->status, j->attempts > 0, j->latency, j->retry_after});
    j->pace = st->pace;
    /* What these bring may change what can be asked next, and only the frontier can tell. */
    j->halts_host = j->kind == JOB_ROBOTS || r->failure || r->status == 403;
    j->is_urgent =
        j->halts_host || !st->job_count || (st->last_feed > 8 && st->job_count == st->last_feed / 2);
    st->is_halted |= j->halts_host;
    schedule(s, st, now);
    pthread_mutex_unlock(&s->lock);
}

static wait_kind wait_of(const scheduler *s, const seat *st, usec now)
{
    if (st->is_busy)
        return WAIT_REPLY;
    if (st->waiter.line)
        return WAIT_ADDRESS;
    if (pace_ready_at(&st->pace, st->terms.delay) > now) {
        usec pause = pace_pause(&st->pace, st->terms.delay);
        return st->pace.hold_until > now       ? WAIT_BACKOFF
               : pause == st->terms.delay      ? WAIT_DELAY
               : pause == st->pace.crawl_delay ? WAIT_CRAWL_DELAY
                                               : WAIT_BACKOFF;
    }
    if (!st->jobs || st->is_halted)
        return WAIT_WRITER;
    if (s->paid_until > now)
        return WAIT_BANDWIDTH;
    const worker *w = worker_of(s, st);
    return !st->turn.home ? WAIT_DNS : w->in_flight >= w->most_in_flight ? WAIT_CONNECTION : WAIT_WRITER;
}

void scheduler_census(scheduler *s, usec now, unsigned counts[WAIT_KINDS])
{
    memset(counts, 0, WAIT_KINDS * sizeof *counts);
    pthread_mutex_lock(&s->lock);
    BUF_EACH (s->seats, seat *, st)
        if (!(*st)->is_free)
            counts[wait_of(s, *st, now)]++;
    pthread_mutex_unlock(&s->lock);
}

unsigned scheduler_in_flight(scheduler *s)
{
    unsigned count = 0;
    pthread_mutex_lock(&s->lock);
    for (unsigned i = 0; i < s->config.workers; i++)
        count += s->workers[i].in_flight;
    pthread_mutex_unlock(&s->lock);
    return count;
}
