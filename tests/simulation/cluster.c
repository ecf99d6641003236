#include "tests/simulation/cluster.h"

#include "cluster/outbox.h"

#define TICK (400 * MILLISECOND)

typedef struct {
    unsigned slot;
    buf records;
} message;

static uint64_t journal_end(const simulated_cluster *c)
{
    return BUF_COUNT(c->messages, message);
}

static message *message_at(const simulated_cluster *c, uint64_t sequence)
{
    return BUF_ITEMS(c->messages, message) + sequence - 1;
}

static void join(simulated_node *n, const char *name)
{
    replica_join(n->world.executor.replica, 1, "crawl", name);
    n->sent = replica_membership(n->world.executor.replica)->acknowledged;
    memset(n->slots, 0, sizeof n->slots);
    require(replica_commit(n->world.executor.replica, &(error){""}), "it cannot join");
}

simulated_cluster *cluster_open(const world *model, const char *given)
{
    simulated_cluster *c = mem_zeroed(sizeof *c);
    for (int i = 0; i < NODES; i++) {
        c->nodes[i] = (simulated_node){*model, .is_wanted = true};
        world_open(&c->nodes[i].world, given);
        join(&c->nodes[i], (char[]){(char)('a' + i), 0});
    }
    return c;
}

void cluster_close(simulated_cluster *c)
{
    for (int i = 0; i < NODES; i++)
        world_close(&c->nodes[i].world);
    BUF_EACH (c->messages, message, m)
        buf_free(&m->records);
    buf_free(&c->messages);
    free(c);
}

void cluster_kill(simulated_node *n)
{
    world_end_run(&n->world, true);
    n->died_at = n->world.clock.steady;
}

void cluster_revive(simulated_node *n)
{
    char name[64];
    world_begin_run(&n->world, "{}");
    span_store(span_of(replica_membership(n->world.executor.replica)->node), name, sizeof name);
    join(n, name);
}

void cluster_rewind(simulated_cluster *c, uint64_t lost)
{
    for (; lost && journal_end(c); lost--, c->messages.len -= sizeof(message))
        buf_free(&message_at(c, journal_end(c))->records);
    memset(c->last_of, 0, sizeof c->last_of);
    for (uint64_t sequence = 1; sequence <= journal_end(c); sequence++)
        c->last_of[message_at(c, sequence)->slot] = sequence;
    c->rewinds++;
}

static void append(simulated_cluster *c, buf *parts)
{
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        message m = {slot, parts[slot]};
        if (m.records.len) {
            BUF_PUSH(&c->messages, m);
            c->last_of[slot] = journal_end(c);
        }
    }
}

static void send_outbox(simulated_cluster *c, simulated_node *n)
{
    replica *r = n->world.executor.replica;
    if (n->rewinds_seen != c->rewinds) {
        n->rewinds_seen = c->rewinds;
        n->resent_up_to = MAX(n->sent, n->resent_up_to);
        n->sent = 0;
        replica_rewind(r);
        require(replica_commit(r, &(error){""}), "it cannot rewind");
    }
    if (n->sent >= replica_committed_row(r))
        return;
    outgoing *out = mem_zeroed(sizeof *out);
    outbox_gather(frontier_txn(n->world.frontier), n->sent, n->resent_up_to, out);
    append(c, out->early);
    append(c, out->usual);
    for (uint64_t sequence = 1; !c->rewinds && sequence <= journal_end(c); sequence++)
        if (sequence <= out->purges[message_at(c, sequence)->slot])
            message_at(c, sequence)->records.len = 0;
    replica_note_acknowledged(r, n->sent = out->last_row, 0, 0);
    free(out);
}

static bool obey(void *context, const json_t *json)
{
    order o;
    error err;
    require(order_from_json(json, &o, &err) && execute_from_cluster(context, &o, &(order_result){0}, &err),
            "%s", err.text);
    return true;
}

static void read_part(simulated_cluster *c, simulated_node *n, unsigned slot)
{
    replica *r = n->world.executor.replica;
    for (uint64_t sequence = replica_membership(r)->cursors[slot] + 1; sequence <= c->last_of[slot];
         sequence++) {
        span records = buf_span(&message_at(c, sequence)->records);
        while (message_at(c, sequence)->slot == slot &&
               !replica_apply(r, slot, sequence, &records, obey, &n->world.executor))
            replica_commit(r, &(error){""});
    }
}

/* By the highest hash, so that few slots move when a node comes or goes. */
static simulated_node *owner_of(simulated_cluster *c, unsigned slot)
{
    simulated_node *owner = NULL;
    uint64_t best = 0;
    for (unsigned i = 0; i < NODES; i++) {
        uint64_t score = (slot * NODES + i + c->ring_seed + 1) * 0x9e3779b97f4a7c15U;
        score = (score ^ score >> 31) * 0xbf58476d1ce4e5b9U;
        if (c->nodes[i].is_wanted && c->nodes[i].world.frontier && score >= best) {
            owner = &c->nodes[i];
            best = score;
        }
    }
    return owner;
}

/* Gives whether the slot is where it should be, with all of its journal applied. */
static bool move_slot(simulated_cluster *c, unsigned slot)
{
    simulated_node *owner = owner_of(c, slot), **holder = &c->holders[slot];
    if (*holder && !(*holder)->world.frontier &&
        (*holder)->world.clock.steady >= (*holder)->died_at + TAKEOVER)
        *holder = NULL;
    if (!*holder && (*holder = owner))
        c->grants[slot] = ++c->last_grant;
    bool is_settled = *holder && *holder == owner && owner->slots[slot].phase == SLOT_HELD &&
                      replica_membership(owner->world.executor.replica)->cursors[slot] >= c->last_of[slot];
    for (simulated_node *n = c->nodes; n < c->nodes + NODES; n++) {
        slot_state *s = &n->slots[slot];
        if (!n->world.frontier || (n != *holder && !s->grant))
            continue;
        if (handover_reads(s)) {
            read_part(c, n, slot);
            handover_note_replayed(s, s->grant);
        }
        if (handover_step(s, n->world.executor.replica, slot, n == *holder ? c->grants[slot] : 0,
                          n == owner) &&
            n == *holder)
            *holder = NULL;
    }
    return is_settled;
}

bool cluster_tick(simulated_cluster *c)
{
    bool is_idle = true;
    for (simulated_node *n = c->nodes; n < c->nodes + NODES; n++) {
        world_pass(&n->world, TICK);
        if (n->world.frontier)
            send_outbox(c, n);
    }
    for (simulated_node *n = c->nodes; n < c->nodes + NODES; n++) {
        replica *r = n->world.frontier ? n->world.executor.replica : NULL;
        is_idle = is_idle && r && frontier_get_phase(n->world.frontier) == FRONTIER_FINISHED &&
                  !replica_has_uncommitted(r) && n->sent == replica_committed_row(r) &&
                  replica_membership(r)->cursors[COMMON_SLOT] >= c->last_of[COMMON_SLOT];
        if (r)
            read_part(c, n, COMMON_SLOT);
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        is_idle &= move_slot(c, slot);
    return is_idle;
}
