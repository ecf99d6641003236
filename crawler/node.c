#include "crawler/node.h"

#include "base/log.h"
#include "cluster/journal.h"
#include "cluster/lease_keeper.h"
#include "crawler/orders.h"
#include "crawler/service.h"
#include "frontier/shared.h"
#include "settings/values.h"

#include <unistd.h>

#define JOINING_PATIENCE MINUTE
#define LEAVING_PATIENCE (5 * SECOND)

typedef enum { SLOT_FREE, SLOT_REPLAYING, SLOT_REPLAYED, SLOT_HELD, SLOT_DRAINING, SLOT_FLUSHING } slot_phase;

typedef struct {
    slot_phase phase;
    uint64_t grant;
    uint64_t last_row; /* That the journal must have before the slot is released. */
} slot_state;

struct node {
    store *store;
    frontier *frontier;
    inbox *inbox;
    scheduler *scheduler;
    notifier *alerts;
    int64_t cluster_fetched;
    usec clock_offset;
    nats *nats;
    lease_keeper *lease_keeper;
    journal *journal;
    service service;
    member self;

    slot_state slots[SLOT_COUNT];
    journal_wants orders;
    bool is_caught_up, has_settings, wants_commit, has_seen_finish, was_first, has_left;
    usec leave_by;
    uint64_t acknowledged;
};

static void on_order(void *context, const json_t *order)
{
    node *n = context;
    error err;
    /* An old "stop" was meant for an earlier run. */
    if (!n->is_caught_up && strcmp(json_get_text(order, "do"), "stop") == 0)
        return;
    n->has_settings = true;
    if (!orders_complete(order, SPAN(""), orders_deliver_from_cluster, n->frontier, NULL, &err))
        say("an order from the cluster is refused: %s", err.text);
    if (n->scheduler && !node_check(n, &err))
        frontier_wind_down(n->frontier);
}

/* Without a login that another node has brought, this one would store what a stranger is shown. */
bool node_check(const node *n, error *err)
{
    return settings_check_credentials(frontier_settings(n->frontier)->given, err);
}

static void apply_deliveries(node *n, delivery *d)
{
    for (delivery *next; d; d = next) {
        next = d->next;
        n->is_caught_up &= !d->is_rewind;
        if (d->is_rewind)
            frontier_rewind(n->frontier);
        else if (d->sequence)
            frontier_replay(n->frontier, d->slot, d->sequence, buf_span(&d->records), on_order, n);
        else if (d->slot == COMMON_SLOT)
            n->is_caught_up = true;
        else if (n->slots[d->slot].phase == SLOT_REPLAYING && n->slots[d->slot].grant == d->grant)
            n->slots[d->slot].phase = SLOT_REPLAYED;
        delivery_free(d);
    }
}

static journal_news exchange(node *n, bool is_idle)
{
    bool has_more;
    journal_news news;
    n->orders.last_row = frontier_outbox_end(n->frontier, &has_more);
    n->orders.is_idle = is_idle && !has_more;
    n->wants_commit |= is_idle && has_more;
    journal_exchange(n->journal, &n->orders, &news);
    frontier_note_acknowledged(n->frontier, news.acknowledged, news.bookmark, news.bookmark_time);
    apply_deliveries(n, news.deliveries);
    if (news.acknowledged != n->acknowledged && n->leave_by)
        n->leave_by = frontier_now(n->frontier) + LEAVING_PATIENCE;
    n->acknowledged = news.acknowledged;
    return news;
}

static void ring_writer(void *context)
{
    inbox_ring(((node *)context)->inbox);
}

static bool check_members(const node *n, caller *c, error *err)
{
    ownership *o = mem_zeroed(sizeof *o);
    bool ok = control_stream_load(c, o, err);
    BUF_EACH (o->members, const member, m) {
        bool is_namesake = strcmp(m->name, n->self.name) == 0 && m->folder != n->self.folder;
        if (ok && is_namesake && member_is_alive(m, clock_wall()))
            ok = FAIL(err, "another folder is running as the node %s. Give this one another --node", m->name);
        else if (ok && is_namesake && m->stored)
            ok = FAIL(err,
                      "the node %s had another folder, with pages in it. Use that --dir or another --node; "
                      "or, if it is lost, run: tiptoe forget %s",
                      m->name, m->name);
    }
    ownership_free(o);
    free(o);
    return ok;
}

static bool choose_name(node *n, const char *given, error *err)
{
    const membership *m = frontier_membership(n->frontier);
    char machine[40] = "node";
    gethostname(machine, sizeof machine - 1);
    if (given && m->node[0] && strcmp(given, m->node) != 0)
        return FAIL(
            err, "this folder is the node %s, and the cluster knows its pages by that name. Leave out --node",
            m->node);
    if (given && (strlen(given) >= sizeof n->self.name || !span_is_ascii(span_of(given))))
        return FAIL(err, "--node is a name of up to 63 ASCII characters");
    if (given || m->node[0])
        span_store(span_of(given ? given : m->node), n->self.name, sizeof n->self.name);
    else
        snprintf(n->self.name, sizeof n->self.name, "%s-%04x", machine, (unsigned)(random_number() & 0xffff));
    return true;
}

static bool join(node *n, const run_plan *plan, error *err)
{
    caller *c = caller_new(n->nats, 3 * SECOND);
    stream_info control, stream;
    bool ok = choose_name(n, plan->options.node, err) &&
              stream_open(c, CONTROL_STREAM, true, &control, err) &&
              stream_open(c, JOURNAL_STREAM, true, &stream, err);
    if (ok) {
        frontier_join(n->frontier, stream.id, plan->nats.name, n->self.name);
        n->self.folder = frontier_membership(n->frontier)->folder_id;
        ok = check_members(n, c, err);
    }
    caller_free(c);
    const membership *m = frontier_membership(n->frontier);
    n->has_settings = m->cursors[COMMON_SLOT];
    journal_config config = {n->store,   m->acknowledged, m->bookmark, m->bookmark_time,
                             m->cursors, n->self.lease,   ring_writer, n};
    return ok && (n->journal = journal_start(n->nats, &config, err));
}

static bool catch_up(node *n, error *err)
{
    n->orders.grants[COMMON_SLOT] = 1;
    for (usec deadline = clock_steady() + JOINING_PATIENCE; !n->is_caught_up; usleep(2000)) {
        if (exchange(n, false).deliveries)
            deadline = clock_steady() + JOINING_PATIENCE;
        if (clock_steady() > deadline)
            return FAIL(err, "NATS at %s does not give the crawl's settings", nats_shown_address(n->nats));
    }
    return true;
}

/* A folder that was crawled alone takes the cluster's settings in place of its own, unless there are none
 * yet. Its blocks and its hosts' sections come along with its URLs either way. */
static bool catch_up_with_own_settings(node *n, error *err)
{
    frontier *f = n->frontier;
    json_t *own = settings_to_share(frontier_settings(f)->given), *unset = settings_unsetting(own);
    bool ok = frontier_configure(f, unset, err) && catch_up(n, err) &&
              (n->has_settings || frontier_configure(f, own, err));
    if (ok && n->has_settings && json_object_size(unset))
        say("the cluster's settings take the place of this folder's own. tiptoe config shows them");
    json_decref(own);
    json_decref(unset);
    return ok;
}

/* What this run was given goes over the cluster's settings. */
static bool agree_on_settings(node *n, const json_t *given, error *err)
{
    frontier *f = n->frontier;
    bool brings_own = !n->has_settings && json_object_size(frontier_settings(f)->given);
    if (!(brings_own ? catch_up_with_own_settings : catch_up)(n, err))
        return false;
    json_t *before = settings_to_share(frontier_settings(f)->given), *anew = json_deep_copy(given);
    bool ok = settings_place_credentials(anew, before, NULL, err) && frontier_configure(f, anew, err);
    json_t *after = settings_to_share(frontier_settings(f)->given);
    if (ok && (brings_own || !n->has_settings))
        orders_share_settings(f, after);
    if (ok && n->has_settings && !json_equal(before, after))
        orders_share_settings(f, anew);
    json_decref(before);
    json_decref(anew);
    json_decref(after);
    return ok;
}

node *node_open(store *s, frontier *f, const run_plan *plan, inbox *in, error *err)
{
    node *n = mem_zeroed(sizeof *n);
    n->store = s;
    n->frontier = f;
    n->inbox = in;
    n->self = (member){.id = random_number() >> 1 | 1,
                       .machine = clock_boot_id() ^ store_identity(s),
                       .weight = (unsigned)plan->options.weight,
                       .lease = plan->options.lease};
    if ((n->nats = nats_connect(&plan->nats, err)) && join(n, plan, err) &&
        agree_on_settings(n, plan->settings, err))
        return n;
    node_close(n);
    return NULL;
}

void node_close(node *n)
{
    if (!n)
        return;
    if (n->nats)
        nats_stop_listening(n->nats);
    lease_keeper_stop(n->lease_keeper);
    journal_stop(n->journal);
    nats_close(n->nats);
    free(n);
}

/* The slots and the lease change together, so a node that wakes without a slot never sends under a new lease.
 */
static void publish_lease(const node *n, const lease_state *t)
{
    slot_set usable = lease_usable(t);
    scheduler_set_lease(n->scheduler, &usable, t->lease_until + n->clock_offset, t->self.lease / 4);
}

static void on_lease_changed(void *context, const lease_state *t)
{
    publish_lease(context, t);
    ring_writer(context);
}

bool node_start(node *n, scheduler *s, notifier *alerts, error *err)
{
    n->alerts = alerts;
    n->scheduler = s;
    n->clock_offset = frontier_now(n->frontier) - frontier_state(n->frontier)->steady_time;
    n->service = (service){n->store, n->nats, n->self.name};
    scheduler_set_lease(s, &(slot_set){{0}}, 0, 0);
    return service_start(&n->service, n->self.id, err) &&
           (n->lease_keeper = lease_keeper_start(n->nats, &n->self, on_lease_changed, n, err));
}

typedef struct {
    uint64_t grants[SLOT_COUNT];
    slot_set keep, release;
} slot_moves;

static void move_slot(node *n, unsigned slot, slot_moves *moves)
{
    slot_state *s = &n->slots[slot];
    frontier *f = n->frontier;
    bool keeps = slots_have(&moves->keep, slot), has_more;
    uint64_t last_row = frontier_outbox_end(f, &has_more);
    if (s->phase == SLOT_HELD && (s->grant != moves->grants[slot] || !keeps)) {
        frontier_let_go(f, slot);
        s->phase = SLOT_DRAINING;
    }
    if (s->grant != moves->grants[slot])
        *s = (slot_state){moves->grants[slot] ? SLOT_REPLAYING : SLOT_FREE, moves->grants[slot]};
    if (s->phase == SLOT_REPLAYED && keeps && frontier_slot_is_quiet(f, slot)) {
        frontier_hold(f, slot);
        s->phase = SLOT_HELD;
    }
    /* The next holder must find all that we did in the journal. */
    if (s->phase == SLOT_DRAINING && frontier_slot_is_quiet(f, slot)) {
        n->wants_commit |= has_more;
        if (!has_more)
            *s = (slot_state){SLOT_FLUSHING, s->grant, last_row};
    }
    bool was_unused = (s->phase == SLOT_REPLAYING || s->phase == SLOT_REPLAYED) && !keeps &&
                      frontier_slot_is_quiet(f, slot);
    slots_put(&moves->release, slot,
              was_unused || (s->phase == SLOT_FLUSHING && n->acknowledged >= s->last_row));
    n->orders.grants[slot] = s->phase >= SLOT_REPLAYING && s->phase <= SLOT_HELD ? s->grant : 0;
    n->orders.is_in_a_hurry |= s->phase == SLOT_FLUSHING;
}

static void look_at_lease(node *n, slot_moves *moves)
{
    lease_state *t = lease_keeper_lock(n->lease_keeper);
    int64_t pages_elsewhere = 0;
    buf evicted = {0};
    buf_swap(&evicted, &t->evicted);
    n->cluster_fetched = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        n->cluster_fetched += t->log.totals[slot].fetched;
        moves->grants[slot] = lease_grant(t, slot);
        slots_put(&moves->keep, slot, lease_should_keep(t, slot));
        pages_elsewhere += n->slots[slot].phase == SLOT_HELD ? 0 : t->log.totals[slot].pages;
    }
    unsigned nodes = ownership_present(&t->log);
    n->has_seen_finish = t->has_seen_finish;
    n->was_first = n->slots[0].phase == SLOT_HELD;
    t->has_seen_finish = false;
    n->has_left = lease_has_left(t) && t->joined_at;
    lease_keeper_unlock(n->lease_keeper, false);
    frontier_set_peers(n->frontier, nodes, pages_elsewhere);
    for (span names = buf_span(&evicted); names.len;) {
        error text;
        error_set(&text, "the node %s has fallen silent, and the others take over its hosts",
                  span_cut(&names, '\0').ptr);
        say("%s", text.text);
        notifier_raise(n->alerts, ALERT_NODE_LOST, text.text);
    }
    buf_free(&evicted);
}

static void tell_lease(node *n, const slot_moves *moves, const journal_news *news, double rate)
{
    const slot_totals *totals = frontier_slot_totals(n->frontier);
    lease_state *t = lease_keeper_lock(n->lease_keeper);
    bool is_news = t->self.idle_at != news->idle_at && news->idle_at;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        const slot_state *s = &n->slots[slot];
        t->totals[slot] = s->phase >= SLOT_HELD         ? totals[slot]
                          : t->using[slot] || !s->grant ? t->totals[slot]
                                                        : (slot_totals){0};
        lease_use(t, slot, s->phase == SLOT_HELD ? s->grant : 0);
        if (slots_have(&moves->release, slot) && lease_grant(t, slot) == s->grant) {
            lease_release(t, slot);
            is_news = true;
        }
    }
    t->self.idle_at = news->idle_at;
    t->self.lag = news->lag;
    t->self.centi_rate = (int64_t)(rate * 100);
    t->self.stored = frontier_state(n->frontier)->stored;
    publish_lease(n, t);
    lease_keeper_unlock(n->lease_keeper, is_news);
}

void node_step(node *n, bool is_idle, double rate)
{
    slot_moves moves;
    n->wants_commit = false;
    journal_news news = exchange(n, is_idle);
    look_at_lease(n, &moves);
    journal_wants before = n->orders;
    n->orders.is_in_a_hurry = n->leave_by || frontier_has_urgent_news(n->frontier, n->acknowledged);
    bool is_settled = !news.deliveries;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        slot_phase was = n->slots[slot].phase;
        move_slot(n, slot, &moves);
        is_settled &= was == n->slots[slot].phase && (was == SLOT_FREE || was == SLOT_HELD);
    }
    if (!is_settled)
        news.idle_at = 0;
    tell_lease(n, &moves, &news, rate);
    if (before.is_in_a_hurry != n->orders.is_in_a_hurry ||
        memcmp(before.grants, n->orders.grants, sizeof before.grants) != 0)
        exchange(n, false);
}

bool node_wants_commit(const node *n)
{
    return n->wants_commit;
}

bool node_has_seen_finish(const node *n)
{
    return n->has_seen_finish;
}

bool node_is_first(const node *n)
{
    return n->was_first;
}

int64_t node_cluster_fetched(const node *n)
{
    return n->cluster_fetched;
}

void node_leave(node *n)
{
    if (n->leave_by)
        return;
    n->leave_by = frontier_now(n->frontier) + LEAVING_PATIENCE;
    lease_keeper_lock(n->lease_keeper)->self.is_leaving = true;
    lease_keeper_unlock(n->lease_keeper, true);
}

bool node_has_left(const node *n)
{
    bool has_more, is_flushed = frontier_outbox_end(n->frontier, &has_more) <= n->acknowledged && !has_more;
    if (n->has_left && is_flushed)
        return true;
    if (frontier_now(n->frontier) < n->leave_by)
        return false;
    say("NATS does not answer, so the other nodes take over when this node's lease has run out. Its next run "
        "sends what is unsent");
    return true;
}

void node_store_view(node *n)
{
    json_t *view = ownership_to_json(&lease_keeper_lock(n->lease_keeper)->log, clock_wall());
    lease_keeper_unlock(n->lease_keeper, false);
    json_put_text(view, "node", n->self.name);
    txn_put_json(frontier_txn(n->frontier), TABLE_META, SPAN("cluster"), view);
    json_decref(view);
}
