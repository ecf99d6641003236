#include "tests/simulation/world.h"

#include "maintenance/audit.h"
#include "parser/links.h"

typedef struct {
    heap_node end;
    job *job;
} flight;

typedef struct {
    uint64_t ticket;
    char name[80];
} lookup;

static void ignore_wake(void *context, unsigned worker)
{
    (void)context, (void)worker;
}

static void note_lookup(void *context, span name, uint64_t ticket)
{
    lookup l = {ticket};
    span_store(name, l.name, sizeof l.name);
    BUF_PUSH(&((world *)context)->lookups, l);
}

static usec now_of(const world *w)
{
    return frontier_now(w->frontier);
}

static void commit(world *w)
{
    error err;
    require(replica_commit(w->executor.replica, &err), "%s", err.text);
}

void world_begin_run(world *w, const char *given)
{
    error err;
    json_t *values = json_of(given);
    w->frontier = frontier_open(w->store, values, w->clock, &err);
    json_decref(values);
    require(w->frontier, "%s", err.text);
    w->scheduler = scheduler_new(&(scheduler_config){1, w->connections, w->places, now_of(w)});
    scheduler_set_listener(w->scheduler, &(scheduler_listener){ignore_wake, note_lookup, w});
    w->executor = (executor){replica_new(w->frontier)};
    frontier_start(w->frontier, w->scheduler, w->places);
    commit(w);
}

void world_open(world *w, const char *given)
{
    setenv("TMPDIR", temporary_folder(), true);
    w->clock = (moment){.boot_id = 1, .steady = HOUR};
    parse_rfc3339(SPAN("2027-01-01"), &w->clock.wall);
    w->places = w->places ? w->places : 1000;
    w->connections = w->connections ? w->connections : w->places;
    w->store = store_open_temporary(&(error){""});
    world_begin_run(w, given);
}

void world_end_run(world *w, bool crashes)
{
    if (!crashes) {
        scheduler_stop(w->scheduler);
        frontier_set_draining(w->frontier, true);
        require(world_run(w, HOUR), "it does not wind down");
        frontier_end(w->frontier);
        commit(w);
    }
    for (heap_node *top; (top = heap_top(&w->in_flight)); free(top)) {
        heap_remove(top);
        job_free(OWNER_OF(top, flight, end)->job);
    }
    w->lookups.len = 0;
    frontier_close(w->frontier);
    replica_free(w->executor.replica);
    scheduler_free(w->scheduler);
    w->frontier = NULL;
}

static void pass(world *w, usec time)
{
    w->clock.steady += time;
    w->clock.wall += time;
}

void world_restart(world *w, bool crashes, usec downtime, const char *given)
{
    world_end_run(w, crashes);
    pass(w, downtime);
    world_begin_run(w, given);
}

static void fail_on_finding(void *context, const finding *what)
{
    (void)context;
    ck_abort_msg("%.*s: %s", SPAN_ARG(what->url), what->text);
}

void world_close(world *w)
{
    world_end_run(w, false);
    ck_assert(audit_store(w->store, &(audit_listener){fail_on_finding}, &(audit_totals){0}, &(error){""}));
    store_close(w->store);
    heap_free(&w->in_flight);
    buf_free(&w->lookups);
}

void world_seed(world *w, int priority, const char *format, ...)
{
    buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    offer o = {.discovery.flags = FOUND_AS_SEED, .priority = priority};
    require(url_view(buf_span(&text), &o.url), "%s", buf_text(&text));
    frontier_offer(w->frontier, &o);
    buf_free(&text);
}

void reply_link(reply *r, const char *format, ...)
{
    buf text = {0}, whole = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    require(url_parse(buf_span(&text), r->url, NULL, &whole) == URL_OK, "%s", buf_text(&text));
    link_encode(&r->links, &(found_link){.url = buf_span(&whole)});
    if (r->keeps_markup)
        buf_printf(&r->markup, "<a href=\"%s\">", buf_text(&whole));
    buf_free(&text);
    buf_free(&whole);
}

static void fill_job(world *w, job *j, reply *r)
{
    fetch_record *record = &j->record;
    *record = (fetch_record){.fetched_at = w->clock.wall,
                             .status = r->failure  ? 0
                                       : r->robots ? 200
                                                   : r->status,
                             .media_type = span_of(r->type ? r->type : "text/html")};
    record->failure = status_is_transient(record->status) ? FAILURE_STATUS : r->failure;
    if (r->location && url_parse(span_of(r->location), &j->url, NULL, &j->texts) == URL_OK)
        record->location = buf_span(&j->texts);
    j->turn.sent = !failure_is_unreached(r->failure);
    j->turn.address = j->turn.addresses.items[0];
    j->turn.latency = r->took;
    j->turn.retry_after = r->retry_after;
    j->turn.status = record->status;
    j->turn.failure = record->failure;
    j->unwanted_type = r->type && !settings_keep_type(frontier_settings(w->frontier), record->media_type);
    j->links = r->links;
    if (j->kind == JOB_ROBOTS)
        buf_add_text(&j->body, r->robots ? r->robots : "");
    else if ((record->has_body = !r->failure && !j->unwanted_type))
        buf_printf(&j->body, "<p>%llu</p>%s", (unsigned long long)r->content, buf_text(&r->markup));
    buf_free(&r->markup);
    j->body_bytes = j->turn.wire_bytes = record->size = j->body.len;
    record->sha256 = sha256_of(buf_span(&j->body));
}

static void send_request(world *w, job *j)
{
    reply r = {j->kind == JOB_ROBOTS ? 404 : 200, .took = 10 * MILLISECOND,
               .content = hash_of(j->url.text, 0), .url = &j->url};
    if (w->hangs && w->hangs(j)) {
        r = (reply){.failure = FAILURE_UNREACHABLE, .took = 10 * SECOND};
    } else if (scheduler_sending(w->scheduler, &j->turn, &j->turn.addresses.items[0], now_of(w))) {
        w->requests++;
        w->site(w, j, &r);
    } else {
        r.failure = FAILURE_WITHDRAWN;
    }
    fill_job(w, j, &r);
    flight *f = mem_zeroed(sizeof *f);
    f->job = j;
    heap_put(&w->in_flight, &f->end, now_of(w) + r.took);
}

static void answer_lookups(world *w)
{
    while (w->lookups.len) {
        w->lookups.len -= sizeof(lookup);
        lookup l = BUF_ITEMS(w->lookups, lookup)[BUF_COUNT(w->lookups, lookup)];
        uint64_t hash = hash_of(span_of(l.name), 0) % (w->addresses ? w->addresses : UINT64_MAX);
        hash = w->address_of ? w->address_of(l.name) : hash;
        failure f = w->dns ? w->dns(w, span_of(l.name)) : FAILURE_NONE;
        address_list list = {!f, {{{0x20, 0x03}}}};
        memcpy(list.items[0].bytes + 8, &hash, sizeof hash);
        scheduler_resolved(w->scheduler, l.ticket, f, &list, 5 * MINUTE, now_of(w));
    }
}

/* Does all that is due now, and gives when there will be more. */
static usec step(world *w)
{
    frontier_set_time(w->frontier, w->clock);
    for (heap_node *top; (top = heap_top(&w->in_flight)) && top->key <= now_of(w); free(top)) {
        heap_remove(top);
        scheduler_finish(w->scheduler, &OWNER_OF(top, flight, end)->job->turn, now_of(w));
        frontier_settle(w->frontier, OWNER_OF(top, flight, end)->job);
    }
    usec next = frontier_step(w->frontier), next_turn = NEVER;
    if (replica_commit_due(w->executor.replica) <= now_of(w))
        commit(w);
    answer_lookups(w);
    for (turn *t; (t = scheduler_take(w->scheduler, 0, now_of(w), &next_turn));) {
        job *j = job_of(t);
        if (j->record.failure) {
            frontier_settle(w->frontier, j);
            next = 0;
        } else {
            send_request(w, j);
        }
    }
    next = MIN(MIN(w->lookups.len ? 0 : next, next_turn), replica_commit_due(w->executor.replica));
    return heap_top(&w->in_flight) ? MIN(next, heap_top(&w->in_flight)->key) : next;
}

bool world_run(world *w, usec duration)
{
    usec until = w->clock.steady + duration;
    for (int steps_at_once = 0;; steps_at_once++) {
        usec wait = MAX(step(w) - now_of(w), 0);
        if (frontier_get_phase(w->frontier) != FRONTIER_BUSY)
            return true;
        require(wait < NEVER / 2, "it is busy, and waits for nothing");
        require(steps_at_once < 100000, "it spins");
        steps_at_once = wait ? 0 : steps_at_once;
        if (w->clock.steady + wait > until) {
            pass(w, until - w->clock.steady);
            frontier_set_time(w->frontier, w->clock);
            return false;
        }
        pass(w, wait);
    }
}

void world_pass(world *w, usec duration)
{
    usec until = w->clock.steady + duration;
    for (int steps_at_once = 0; w->clock.steady < until; steps_at_once++) {
        usec wait = w->frontier ? MAX(step(w) - now_of(w), 0) : duration;
        require(steps_at_once < 100000, "it spins");
        steps_at_once = wait ? 0 : steps_at_once;
        pass(w, MIN(wait, until - w->clock.steady));
    }
    if (w->frontier)
        frontier_set_time(w->frontier, w->clock);
}

const url_totals *world_totals(const world *w)
{
    return &frontier_state(w->frontier)->totals;
}

int host_number(const job *j)
{
    return (int)strtol(strpbrk(j->url.host.ptr, "0123456789"), NULL, 10);
}

int page_number(const job *j)
{
    size_t start = j->url.text.len;
    while (is_digit(j->text[start - 1]))
        start--;
    return (int)strtol(j->text + start, NULL, 10);
}
