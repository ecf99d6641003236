#include "replication/node.h"

#include "base/log.h"
#include "cluster/journal.h"
#include "cluster/lease_keeper.h"
#include "replication/handover.h"

#include <unistd.h>
#include <utlist.h>

#define JOINING_PATIENCE MINUTE
#define LEAVING_PATIENCE (5 * SECOND)
#define REJOIN_EVERY (2 * SECOND)

struct node {
    node_config config;
    replica *replica;
    frontier *frontier;
    scheduler *scheduler;
    usec clock_offset;
    nats *nats; /* These three are NULL while it is disconnected. */
    journal *journal;
    lease_keeper *keeper;
    member self;

    slot_state slots[SLOT_COUNT];
    journal_wants wants;
    delivery *deliveries;
    span unapplied; /* Of the first, once it has been begun. */
    int64_t cluster_fetched;
    bool is_caught_up, wants_commit, has_seen_finish, was_first, has_left;
    usec leave_by, rejoin_at, quiet_until;
};

node *node_new(const node_config *config)
{
    node *n = mem_zeroed(sizeof *n);
    n->config = *config;
    n->replica = config->replica;
    n->frontier = replica_frontier(config->replica);
    n->self = (member){.machine = clock_boot_id() ^ store_identity(config->store),
                       .weight = config->weight,
                       .lease = config->lease};
    return n;
}

static void drop_first_delivery(node *n)
{
    delivery *d = n->deliveries;
    DL_DELETE(n->deliveries, d);
    delivery_free(d);
    n->unapplied = (span){0};
}

void node_disconnect(node *n)
{
    if (n->nats)
        nats_stop_listening(n->nats);
    lease_keeper_stop(n->keeper);
    journal_stop(n->journal);
    nats_close(n->nats);
    n->keeper = NULL;
    n->journal = NULL;
    n->nats = NULL;
    if (n->scheduler)
        scheduler_set_lease(n->scheduler, &(slot_set){{0}}, 0, 0);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        handover_step(&n->slots[slot], n->replica, slot, 0, false);
    while (n->deliveries)
        drop_first_delivery(n);
    n->wants = (journal_wants){0};
    n->is_caught_up = n->has_seen_finish = n->wants_commit = false;
    n->rejoin_at = clock_steady() + REJOIN_EVERY;
}

void node_free(node *n)
{
    if (n)
        node_disconnect(n);
    free(n);
}

static bool check_namesakes(const node *n, caller *c, error *err)
{
    ownership *o = mem_zeroed(sizeof *o);
    bool ok = control_stream_load(c, o, err);
    BUF_EACH (o->members, const member, m) {
        bool is_namesake = strcmp(m->name, n->self.name) == 0 && m->folder && m->folder != n->self.folder;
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

static bool choose_name(node *n, error *err)
{
    const char *given = n->config.name, *own = replica_membership(n->replica)->node;
    char machine[40] = "node";
    gethostname(machine, sizeof machine - 1);
    if (given && *own && strcmp(given, own) != 0)
        return FAIL(
            err, "this folder is the node %s, and the cluster knows its pages by that name. Leave out --node",
            own);
    if (given && (strlen(given) >= sizeof n->self.name || !span_is_ascii(span_of(given))))
        return FAIL(err, "--node is a name of up to 63 ASCII characters");
    if (given || *own)
        span_store(span_of(given ? given : own), n->self.name, sizeof n->self.name);
    else
        snprintf(n->self.name, sizeof n->self.name, "%s-%04x", machine, (unsigned)(random_number() & 0xffff));
    return true;
}

/* New streams have not heard of the nodes that are stopped, and an export would lack their pages without a
 * word. So each is entered as one that has left, with no folder. Its own heartbeat counts before this. */
static bool recall_keepers(const node *n, caller *c, error *err)
{
    heartbeat *h = mem_zeroed(sizeof *h);
    const char *name;
    json_t *value;
    bool ok = true;
    json_object_foreach ((json_t *)replica_keepers(n->replica), name, value) {
        h->sender = (member){random_number() >> 1 | 1, .weight = 1, .lease = n->self.lease,
                             .is_leaving = true, .stored = 1};
        span_store(span_of(name), h->sender.name, sizeof h->sender.name);
        ok = ok && control_stream_append(c, h, &(uint64_t){0}, err);
    }
    free(h);
    return ok;
}

bool node_connect(node *n, error *err)
{
    const membership *m = replica_membership(n->replica);
    if (!(n->nats = nats_connect(&n->config.address, LINK_FOR_LEASES, err)))
        return false;
    caller *c = caller_new(n->nats, 3 * SECOND);
    stream_info control, stream;
    bool ok = choose_name(n, err) && stream_open(c, CONTROL_STREAM, true, &control, err) &&
              stream_open(c, JOURNAL_STREAM, true, &stream, err);
    /* The new streams know nothing of the leases that were given under the old. */
    if (ok && n->scheduler && stream.id != m->cluster_id)
        n->quiet_until = clock_steady() + lease_takeover_time(n->self.lease);
    ok = ok && (stream.id == m->cluster_id || recall_keepers(n, c, err));
    if (ok) {
        replica_join(n->replica, stream.id, n->config.address.name, n->self.name);
        n->self.id = random_number() >> 1 | 1;
        n->self.folder = m->folder_id;
        ok = check_namesakes(n, c, err);
    }
    caller_free(c);
    journal_config config = {n->config.store, m->cluster_id,    m->acknowledged,
                             m->bookmark,     m->bookmark_time, m->cursors,
                             n->self.lease,   n->config.ring,   n->config.context};
    return ok && (n->journal = journal_start(n->nats, &config, err));
}

/* Gives whether it is done with the first delivery. */
static bool apply_delivery(node *n, const delivery *d)
{
    if (d->sequence) {
        n->unapplied = n->unapplied.ptr ? n->unapplied : buf_span(&d->records);
        return replica_apply(n->replica, d->slot, d->sequence, &n->unapplied, n->config.obey,
                             n->config.obey_context);
    }
    if (d->is_rewind)
        replica_rewind(n->replica);
    if (d->is_rewind || d->slot == COMMON_SLOT)
        n->is_caught_up = !d->is_rewind;
    else
        handover_note_replayed(&n->slots[d->slot], d->grant);
    return true;
}

static journal_news exchange(node *n, bool is_idle)
{
    const membership *m = replica_membership(n->replica);
    bool has_more = replica_has_uncommitted(n->replica);
    journal_news news;
    n->wants.last_row = replica_committed_row(n->replica);
    n->wants.is_idle = is_idle && !has_more && !n->deliveries;
    n->wants.is_behind = n->deliveries;
    n->wants_commit |= is_idle && has_more;
    journal_exchange(n->journal, &n->wants, &news);
    if (news.acknowledged != m->acknowledged && n->leave_by)
        n->leave_by = frontier_now(n->frontier) + LEAVING_PATIENCE;
    replica_note_acknowledged(n->replica, news.acknowledged, news.bookmark, news.bookmark_time);
    DL_CONCAT(n->deliveries, news.deliveries);
    news.deliveries = n->deliveries;
    while (n->deliveries && apply_delivery(n, n->deliveries))
        drop_first_delivery(n);
    return news;
}

bool node_catch_up(node *n, error *err)
{
    n->wants.grants[COMMON_SLOT] = 1;
    for (usec deadline = clock_steady() + JOINING_PATIENCE; !n->is_caught_up; usleep(2000)) {
        if (exchange(n, false).deliveries)
            deadline = clock_steady() + JOINING_PATIENCE;
        if (clock_steady() > deadline)
            return FAIL(err, "NATS at %s does not give the crawl's settings", nats_shown_address(n->nats));
        if (!replica_commit_if_heavy(n->replica, err))
            return false;
    }
    return true;
}

bool node_is_caught_up(const node *n)
{
    return n->is_caught_up;
}

uint64_t node_member_id(const node *n)
{
    return n->self.id;
}

/* The slots and the lease change together, so a node that wakes without a slot never sends under a new lease.
 */
static void publish_lease(const node *n, const lease_state *lease)
{
    slot_set usable = lease_usable(lease);
    scheduler_set_lease(n->scheduler, &usable, lease->lease_until + n->clock_offset, lease->self.lease / 4);
}

static void on_lease_changed(void *context, const lease_state *lease)
{
    const node *n = context;
    publish_lease(n, lease);
    n->config.ring(n->config.context);
}

bool node_start(node *n, scheduler *s, error *err)
{
    n->scheduler = s;
    n->clock_offset = frontier_now(n->frontier) - frontier_state(n->frontier)->steady_time;
    scheduler_set_lease(s, &(slot_set){{0}}, 0, 0);
    n->keeper = lease_keeper_start(n->nats, &n->self, n->quiet_until, on_lease_changed, n, err);
    return n->keeper;
}

bool node_must_rejoin(node *n)
{
    bool is_closed = n->nats && nats_is_closed(n->nats);
    if (is_closed || (n->journal && journal_is_gone(n->journal))) {
        say("NATS has %s. This node fetches nothing until it has joined again, which it keeps trying",
            is_closed ? "closed the connection, as it does when it refuses a login"
                      : "lost the crawl's streams");
        node_disconnect(n);
    }
    return !n->nats && !n->leave_by && clock_steady() >= n->rejoin_at;
}

typedef struct {
    uint64_t grants[SLOT_COUNT];
    slot_set keep, release;
} slot_moves;

static void look_at_lease(node *n, slot_moves *moves)
{
    lease_state *lease = lease_keeper_lock(n->keeper);
    slot_totals elsewhere = {0};
    buf evicted = {0};
    buf_swap(&evicted, &lease->evicted);
    n->cluster_fetched = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        const slot_totals *totals = &lease->log.totals[slot];
        n->cluster_fetched += totals->fetched;
        moves->grants[slot] = lease_grant(lease, slot);
        slots_put(&moves->keep, slot, lease_should_keep(lease, slot));
        elsewhere.pages += n->slots[slot].phase == SLOT_HELD ? 0 : totals->pages;
        elsewhere.bytes += n->slots[slot].phase == SLOT_HELD ? 0 : totals->bytes;
        if (lease->joined_at && lease->log.holders[slot] && lease->log.holders[slot] != n->self.id)
            replica_note_own(n->replica, slot, false);
    }
    unsigned nodes = ownership_present(&lease->log);
    n->has_seen_finish = lease->has_seen_finish;
    n->was_first = n->slots[0].phase == SLOT_HELD;
    lease->has_seen_finish = false;
    n->has_left = lease_has_left(lease) && lease->joined_at;
    lease_keeper_unlock(n->keeper, false);
    frontier_set_peers(n->frontier, nodes, elsewhere.pages, elsewhere.bytes);

    for (span names = buf_span(&evicted); names.len;) {
        error text;
        error_set(&text, "the node %s has fallen silent, and the others take over its hosts",
                  span_cut(&names, '\0').ptr);
        say("%s", text.text);
        n->config.lost_node(n->config.context, text.text);
    }
    buf_free(&evicted);
}

static void tell_lease(node *n, const slot_moves *moves, const journal_news *news, double rate)
{
    const slot_counts *counts = frontier_slot_counts(n->frontier);
    lease_state *lease = lease_keeper_lock(n->keeper);
    bool is_news = lease->self.idle_at != news->idle_at && news->idle_at;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        const slot_state *s = &n->slots[slot];
        lease->totals[slot] = s->phase >= SLOT_HELD             ? counts[slot].totals
                              : lease->using[slot] || !s->grant ? lease->totals[slot]
                                                                : (slot_totals){0};
        lease_use(lease, slot, s->phase == SLOT_HELD ? s->grant : 0);
        if (slots_have(&moves->release, slot) && lease_grant(lease, slot) == s->grant) {
            lease_release(lease, slot);
            is_news = true;
        }
    }
    lease->self.idle_at = news->idle_at;
    lease->self.lag = news->lag;
    lease->self.centi_rate = (int64_t)(rate * 100);
    lease->self.stored = frontier_state(n->frontier)->stored;
    publish_lease(n, lease);
    lease_keeper_unlock(n->keeper, is_news);
}

bool node_step(node *n, bool is_idle, double rate)
{
    if (!n->keeper)
        return false;
    slot_moves moves;
    n->wants_commit = false;
    journal_news news = exchange(n, is_idle);
    look_at_lease(n, &moves);
    journal_wants before = n->wants;
    n->wants.is_in_a_hurry = n->leave_by || replica_has_urgent_news(n->replica);
    bool is_settled = !news.deliveries;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        slot_state *s = &n->slots[slot];
        slot_phase was = s->phase;
        slots_put(&moves.release, slot,
                  handover_step(s, n->replica, slot, moves.grants[slot], slots_have(&moves.keep, slot)));
        n->wants.grants[slot] = handover_reads(s);
        n->wants.is_in_a_hurry |= s->phase == SLOT_FLUSHING;
        n->wants_commit |= s->phase == SLOT_DRAINING && frontier_slot_is_quiet(n->frontier, slot);
        is_settled &= was == s->phase && (was == SLOT_FREE || was == SLOT_HELD);
    }
    if (!is_settled)
        news.idle_at = 0;
    tell_lease(n, &moves, &news, rate);
    if (before.is_in_a_hurry != n->wants.is_in_a_hurry ||
        memcmp(before.grants, n->wants.grants, sizeof before.grants) != 0)
        exchange(n, false);
    return n->deliveries;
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
    n->leave_by = frontier_now(n->frontier) + (n->keeper ? LEAVING_PATIENCE : 0);
    if (n->keeper) {
        lease_keeper_lock(n->keeper)->self.is_leaving = true;
        lease_keeper_unlock(n->keeper, true);
    }
}

bool node_has_left(const node *n)
{
    const membership *m = replica_membership(n->replica);
    if (n->has_left && m->last_row <= m->acknowledged && !replica_has_uncommitted(n->replica))
        return true;
    if (frontier_now(n->frontier) < n->leave_by)
        return false;
    say("NATS does not answer, so the other nodes take over when this node's lease has run out. Its next run "
        "sends what is unsent");
    return true;
}

void node_store_view(node *n)
{
    if (!n->keeper)
        return;
    json_t *view = ownership_to_json(&lease_keeper_lock(n->keeper)->log, clock_wall());
    lease_keeper_unlock(n->keeper, false);
    json_put_text(view, "node", n->self.name);
    txn_put_json(frontier_txn(n->frontier), TABLE_META, SPAN("cluster"), view);
    json_decref(view);
}
