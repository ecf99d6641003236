#include "schedule/scheduler.h"

#include "base/digest.h"
#include "base/heap.h"
#include "schedule/addresses.h"
#include "schedule/name.h"
#include "schedule/politeness.h"

#include <pthread.h>
#include <utlist.h>

/* Among ready hosts, these move one ahead or behind in time. Being bounded, they starve nobody. */
#define PRIORITY_LEAD (2 * SECOND)
#define DEPTH_LAG (100 * MILLISECOND)
#define DEEPEST_LAGGED 20
/* When the processor is the limit, a host that needs no pause keeps its rank for this many turns. One commit
 * then touches the rows of few hosts. */
#define TURNS_IN_A_RUN 32
#define BANDWIDTH_BURST (100 * MILLISECOND)
#define FIRST_GUESS_BYTES 16384
#define NAMES 2 /* A host and its www twin. */

typedef struct place {
    struct place *prev, *next; /* Among the free, or the busy. */
    unsigned number;
    host_id host;
    uint64_t occupant;
    bool is_free, is_busy, is_halted;
    pace pace;
    place_terms terms;
    turn *turns;
    unsigned turn_count, last_feed, turns_in_run;
    usec rank;
    int64_t charged;
    name_state names[NAMES];
    heap_node timer;
    usec busy_since;
    waiter waiter;
} place;

typedef struct {
    heap resting, ready;
    unsigned in_flight, most_in_flight;
    usec asleep_until; /* 0 while it is sure to ask again. */
} worker;

struct scheduler {
    pthread_mutex_t lock;
    scheduler_config config;
    buf places;            /* Of place *, by number. */
    place *free_places[2]; /* The second for those that keep no connection. */
    place *busy;           /* The longest first. */
    scheduler_listener listener;
    worker *workers;
    address_book addresses;
    uint64_t serial;
    usec run_until, abort_at;
    bool is_stopped;
    slot_set slots;
    int64_t bandwidth, usual_bytes; /* The first is 0 for no cap. */
    usec paid_until;
};

static place *place_at(const scheduler *s, unsigned number)
{
    return BUF_ITEMS(s->places, place *)[number];
}

static worker *worker_of(const scheduler *s, const place *p)
{
    return &s->workers[p->number % s->config.workers];
}

static void wake(scheduler *s, worker *w, usec by)
{
    if (by >= w->asleep_until)
        return;
    w->asleep_until = 0;
    if (s->listener.wake)
        s->listener.wake(s->listener.context, (unsigned)(w - s->workers));
}

static void rest_until(scheduler *s, place *p, usec when)
{
    worker *w = worker_of(s, p);
    heap_put(&w->resting, &p->timer, when);
    if (w->in_flight < w->most_in_flight)
        wake(s, w, when);
}

static void on_address_free(void *context, waiter *w, usec when)
{
    rest_until(context, OWNER_OF(w, place, waiter), when);
}

scheduler *scheduler_new(const scheduler_config *config)
{
    scheduler *s = mem_zeroed(sizeof *s);
    *s = (scheduler){
        .config = *config,
        .run_until = NEVER,
        .abort_at = NEVER,
        .usual_bytes = FIRST_GUESS_BYTES,
        .addresses = {
            .start = config->start, .places = config->places, .call = on_address_free, .context = s}};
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
    BUF_EACH (s->places, place *, p) {
        free(*p);
    }
    for (unsigned i = 0; i < s->config.workers; i++) {
        heap_free(&s->workers[i].resting);
        heap_free(&s->workers[i].ready);
    }
    addresses_free(&s->addresses);
    buf_free(&s->places);
    free(s->workers);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

void scheduler_set_listener(scheduler *s, const scheduler_listener *listener)
{
    pthread_mutex_lock(&s->lock);
    s->listener = *listener;
    BUF_EACH (s->places, place *, p)
        memset((*p)->names, 0, sizeof(*p)->names);
    for (unsigned i = 0; i < s->config.workers; i++)
        s->workers[i].asleep_until = NEVER;
    pthread_mutex_unlock(&s->lock);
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

static place **free_list_of(scheduler *s, const place *p)
{
    return &s->free_places[p->number >= s->config.connections];
}

static place *find_free_place(scheduler *s, host_id host, unsigned last)
{
    unsigned count = (unsigned)BUF_COUNT(s->places, place *);
    place *p = last < count && place_at(s, last)->is_free && place_at(s, last)->host == host
                   ? place_at(s, last)
                   : NULL;
    if (!p && count >= s->config.places)
        p = s->free_places[0] ? s->free_places[0] : s->free_places[1];
    if (p) {
        DL_DELETE(*free_list_of(s, p), p);
        return p;
    }
    p = mem_zeroed(sizeof *p);
    p->number = count;
    *buf_pointer_at(&s->places, count) = p;
    return p;
}

unsigned scheduler_enter(scheduler *s, host_id host, const pace *last_pace, unsigned last)
{
    pthread_mutex_lock(&s->lock);
    place *p = find_free_place(s, host, last);
    if (!p->occupant || p->host != host)
        *p = (place){.number = p->number, .host = host, .occupant = ++s->serial};
    p->is_free = false;
    p->is_halted = true;
    p->pace = *last_pace;
    p->waiter = (waiter){.host = host};
    unsigned number = p->number;
    pthread_mutex_unlock(&s->lock);
    return number;
}

void scheduler_leave(scheduler *s, unsigned number)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, number);
    p->is_free = true;
    DL_APPEND(*free_list_of(s, p), p);
    pthread_mutex_unlock(&s->lock);
}

static name_state *name_slot(place *p, span host_name)
{
    return &p->names[span_starts(host_name, SPAN("www."))];
}

/* The state of the name that the place's next turn needs. Asks for it if it is missing or old. */
static name_state *next_name(scheduler *s, place *p, usec now)
{
    span text = p->turns->host_name;
    name_state *name = name_slot(p, text);
    uint64_t hash = hash_of(text, 0);
    if (name->hash != hash)
        *name = (name_state){.hash = hash};
    if (!name->ticket && !name->failure && now >= name->renew_at) {
        name->ticket = ++s->serial << 32 | p->number;
        s->listener.look_up(s->listener.context, text, name->ticket);
    }
    return name;
}

/* Puts a place that is in no heap and no line on its way, if it has anything to do. */
static void schedule(scheduler *s, place *p, usec now)
{
    if (!p->turns || p->is_busy || p->is_halted || p->timer.home || p->waiter.line)
        return;
    if (!p->terms.is_local)
        next_name(s, p, now);
    rest_until(s, p, MAX(pace_ready_at(&p->pace, p->terms.delay), now));
}

void scheduler_feed(scheduler *s, unsigned number, turn *turns, usec now)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, number);
    for (turn *t = turns, *next; t; t = next, p->turn_count++) {
        next = t->next;
        if (t->goes_first)
            DL_PREPEND(p->turns, t);
        else
            DL_APPEND(p->turns, t);
    }
    p->last_feed = p->turn_count;
    schedule(s, p, now);
    pthread_mutex_unlock(&s->lock);
}

static void halt(scheduler *s, place *p)
{
    p->is_halted = true;
    heap_remove(&p->timer);
    if (!p->is_busy)
        addresses_release(&s->addresses, &p->waiter, false, 0);
}

turn *scheduler_recall(scheduler *s, unsigned number)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, number);
    turn *turns = p->turns;
    p->turns = NULL;
    p->turn_count = 0;
    halt(s, p);
    pthread_mutex_unlock(&s->lock);
    return turns;
}

void scheduler_resume(scheduler *s, unsigned number, const place_terms *terms, usec now)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, number);
    p->is_halted = false;
    p->terms = *terms;
    p->waiter.is_served |= terms->was_called;
    p->pace.crawl_delay = terms->crawl_delay;
    schedule(s, p, now);
    pthread_mutex_unlock(&s->lock);
}

void scheduler_resolved(scheduler *s, uint64_t ticket, failure f, const address_list *addresses,
                        usec lifetime, usec now)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, (unsigned)(ticket & UINT32_MAX));
    for (name_state *name = p->names; name < p->names + NAMES; name++)
        if (name->ticket == ticket)
            name_take_answer(name, f, addresses, lifetime, now);
    schedule(s, p, now);
    pthread_mutex_unlock(&s->lock);
}

/* A request is charged a usual reply as it starts, and the difference at its end. */
static void charge(scheduler *s, int64_t bytes, usec now)
{
    if (s->bandwidth)
        s->paid_until = MAX(s->paid_until, now - BANDWIDTH_BURST) + bytes * SECOND / s->bandwidth;
}

static turn *pop_turn(place *p)
{
    turn *t = p->turns;
    DL_DELETE(p->turns, t);
    p->turn_count--;
    t->place = p->number;
    t->occupant = p->occupant;
    return t;
}

static turn *hand_back(scheduler *s, place *p, failure f)
{
    turn *t = pop_turn(p);
    halt(s, p);
    t->failure = f;
    t->pace = p->pace;
    t->halts_host = t->is_urgent = true;
    return t;
}

static turn *start_turn(scheduler *s, place *p, usec now)
{
    turn *t = pop_turn(p);
    t->keep_connection = p->number < s->config.connections;
    t->address_is_crowded = address_is_crowded(&p->waiter);
    p->is_busy = true;
    p->busy_since = now;
    DL_APPEND(s->busy, p);
    charge(s, p->charged = s->usual_bytes, now);
    worker_of(s, p)->in_flight++;
    return t;
}

/* NULL if the place must wait for its name or its address, either of which will bring it back. */
static turn *try_turn(scheduler *s, place *p, usec now)
{
    if (now >= p->turns->expires || !slots_have(&s->slots, host_slot(p->host)))
        return hand_back(s, p, FAILURE_WITHDRAWN);
    if (p->terms.is_local)
        return start_turn(s, p, now);
    name_state *name = next_name(s, p, now);
    if (name->failure) {
        failure f = name->failure;
        *name = (name_state){0};
        return hand_back(s, p, f);
    }
    /* An answer that runs out while its host stands in line is used all the same, or a short TTL
     * would send the host to the back for ever. */
    if (!name->addresses.count || (now >= name->expires && !p->waiter.line)) {
        addresses_release(&s->addresses, &p->waiter, false, now);
        return NULL;
    }
    p->turns->addresses = name->addresses;
    claim claimed = addresses_claim(&s->addresses, &p->waiter, &name->addresses.items[0], now);
    p->turns->awaits_address = claimed == ADDRESS_TURNED_AWAY;
    if (claimed != ADDRESS_TAKEN)
        return p->turns->awaits_address ? hand_back(s, p, FAILURE_WITHDRAWN) : NULL;
    return start_turn(s, p, now);
}

static void rouse(worker *w, usec now)
{
    for (heap_node *top; (top = heap_top(&w->resting)) && top->key <= now;) {
        place *p = OWNER_OF(top, place, timer);
        usec lag = MIN(p->turns->depth, DEEPEST_LAGGED) * DEPTH_LAG - p->terms.priority * PRIORITY_LEAD;
        p->rank = p->turns_in_run ? p->rank : top->key + lag;
        heap_put(&w->ready, top, p->rank);
    }
}

turn *scheduler_take(scheduler *s, unsigned number, usec now, usec *ask_again)
{
    pthread_mutex_lock(&s->lock);
    worker *w = &s->workers[number];
    w->asleep_until = 0;
    turn *t = NULL;
    bool may_start = w->in_flight < w->most_in_flight && now < s->run_until;
    for (heap_node *top;
         may_start && !t && now >= s->paid_until && (rouse(w, now), top = heap_top(&w->ready));) {
        heap_remove(top);
        t = try_turn(s, OWNER_OF(top, place, timer), now);
    }
    usec next = heap_top(&w->ready) ? now : heap_top(&w->resting) ? heap_top(&w->resting)->key : NEVER;
    if (!t)
        *ask_again = w->asleep_until = may_start ? MAX(next, s->paid_until) : NEVER;
    pthread_mutex_unlock(&s->lock);
    return t;
}

bool scheduler_sending(scheduler *s, const turn *t, const ip_address *address, usec now)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, t->place);
    bool allowed = now < s->run_until && slots_have(&s->slots, host_slot(p->host)) &&
                   addresses_send(&s->addresses, &p->waiter, address, now);
    for (name_state *name = p->names; name < p->names + NAMES; name++)
        name_prefer(name, address);
    pthread_mutex_unlock(&s->lock);
    return allowed;
}

/* A host has not failed until each of its addresses has. */
static void try_other_addresses(place *p, turn *t)
{
    name_state *name = name_slot(p, t->host_name);
    bool is_silent = t->failure == FAILURE_UNREACHABLE || t->failure == FAILURE_TLS ||
                     (t->failure == FAILURE_TIMEOUT && !t->status);
    if (t->status)
        name->passed_over = 0;
    else if ((is_silent || t->failure == FAILURE_REFUSED) && name_pass_over(name) && !t->sent)
        t->failure = FAILURE_WITHDRAWN;
}

void scheduler_finish(scheduler *s, turn *t, usec now)
{
    pthread_mutex_lock(&s->lock);
    place *p = place_at(s, t->place);
    worker *w = worker_of(s, p);
    w->in_flight--;
    w->asleep_until = 0;
    p->is_busy = false;
    DL_DELETE(s->busy, p);
    charge(s, (int64_t)t->wire_bytes - p->charged, now);
    s->usual_bytes += ((int64_t)t->wire_bytes - s->usual_bytes) / 16;
    /* A connection that failed was a knock on the address too. */
    addresses_release(&s->addresses, &p->waiter, !t->sent && t->failure != FAILURE_PRIVATE, now);
    if (t->status && !p->terms.is_local)
        addresses_note_reply(&s->addresses, &t->address, p->host, status_is_overload(t->status), now);
    /* A server that refuses the connection has no need of a rest. */
    if (t->sent || (t->failure != FAILURE_REFUSED && t->failure != FAILURE_PRIVATE))
        pace_note_end(&p->pace, p->terms.delay, now,
                      &(pace_event){t->sent, t->failure, t->status, t->is_retry, t->latency, t->retry_after});
    t->pace = p->pace;
    try_other_addresses(p, t);
    /* What these bring may change what can be asked next, and only the frontier can tell. */
    t->halts_host = t->goes_first || t->is_bulky || t->failure || t->status == 403;
    t->is_urgent = t->halts_host || !p->turn_count || (p->last_feed > 8 && p->turn_count == p->last_feed / 2);
    p->is_halted |= t->halts_host;
    bool runs_on = p->turns && !p->is_halted && pace_ready_at(&p->pace, p->terms.delay) <= now;
    p->turns_in_run = runs_on ? (p->turns_in_run + 1) % TURNS_IN_A_RUN : 0;
    schedule(s, p, now);
    pthread_mutex_unlock(&s->lock);
}

host_id scheduler_call_host(scheduler *s, usec now, usec *ask_again)
{
    pthread_mutex_lock(&s->lock);
    host_id host = addresses_call_host(&s->addresses, now, ask_again);
    pthread_mutex_unlock(&s->lock);
    return host;
}

unsigned scheduler_busy_since(scheduler *s, usec time)
{
    unsigned count = 0;
    pthread_mutex_lock(&s->lock);
    for (const place *p = s->busy; p && p->busy_since <= time; p = p->next)
        count++;
    pthread_mutex_unlock(&s->lock);
    return count;
}

static wait_kind wait_of(const scheduler *s, const place *p, usec now)
{
    if (p->is_busy)
        return WAIT_REPLY;
    if (p->waiter.line)
        return WAIT_ADDRESS;
    if (pace_ready_at(&p->pace, p->terms.delay) > now) {
        usec pause = pace_pause(&p->pace, p->terms.delay);
        return p->pace.hold_until > now       ? WAIT_BACKOFF
               : pause == p->terms.delay      ? WAIT_DELAY
               : pause == p->pace.crawl_delay ? WAIT_CRAWL_DELAY
                                              : WAIT_BACKOFF;
    }
    if (!p->turns || p->is_halted)
        return WAIT_WRITER;
    if (s->paid_until > now)
        return WAIT_BANDWIDTH;
    const worker *w = worker_of(s, p);
    return !p->timer.home ? WAIT_DNS : w->in_flight >= w->most_in_flight ? WAIT_CONNECTION : WAIT_WRITER;
}

void scheduler_census(scheduler *s, usec now, unsigned counts[WAIT_KINDS])
{
    memset(counts, 0, WAIT_KINDS * sizeof *counts);
    pthread_mutex_lock(&s->lock);
    BUF_EACH (s->places, place *, p)
        if (!(*p)->is_free)
            counts[wait_of(s, *p, now)]++;
    counts[WAIT_ADDRESS] += (unsigned)s->addresses.turned_away;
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
