#include "cluster/lease.h"
#include "cluster/ring.h"
#include "tests/support/support.h"

static int count_equal(const uint64_t *a, const uint64_t *b, uint64_t id)
{
    int count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        count += a[slot] == (b ? b[slot] : id);
    return count;
}

START_TEST(a_join_moves_only_the_newcomers_share_and_weights_count)
{
    const ring_node nodes[] = {{1, "a", 1}, {2, "b", 1}, {3, "c", 1}, {4, "d", 1}, {5, "e", 4}};
    uint64_t three[SLOT_COUNT], four[SLOT_COUNT], five[SLOT_COUNT];
    ring_assign(nodes, 3, three);
    ring_assign(nodes, 4, four);
    ring_assign(nodes, 5, five);
    int share = count_equal(four, NULL, 4);
    ck_assert(share > 44 && share < 84 && count_equal(three, four, 0) == SLOT_COUNT - share);
    ck_assert(count_equal(five, NULL, 5) > 104 && count_equal(five, NULL, 5) < 152);
}
END_TEST

#define NODES 100
#define LEASE (6 * SECOND)
#define TICK (250 * MILLISECOND)

typedef struct {
    lease_state lease;
    bool is_up;
    usec frozen_until, cut_until, next_lease_keeper;
    usec clock_offset; /* No two machines' steady clocks agree. */
    size_t cursor;
} node;

typedef struct {
    usec arrives;
    heartbeat *lease_keeper;
} letter;

static node nodes[NODES];
static buf stream, post; /* Of heartbeat *, in their one order; and of letters on their way. */
static ownership truth;

static void boot(node *n, usec now)
{
    static uint64_t ids;
    member self = {
        .id = ++ids, .folder = (uint64_t)(n - nodes) + 1, .machine = chance(2), .weight = 1, .lease = LEASE};
    snprintf(self.name, sizeof self.name, "n%d", (int)(n - nodes));
    lease_free(&n->lease);
    *n = (node){.is_up = true, .clock_offset = (usec)chance(1000) * HOUR, .cursor = truth.sequence};
    lease_start(&n->lease, &self, now + n->clock_offset);
    buf checkpoint = {0};
    ownership_encode(&truth, &checkpoint);
    require(ownership_decode(buf_span(&checkpoint), &n->lease.log), "a checkpoint is not read back");
    buf_free(&checkpoint);
}

static void run_node(node *n, usec now, bool is_stormy)
{
    lease_state *t = &n->lease;
    /* It may be behind in its reading, too. */
    size_t behind = is_stormy && !chance(4) ? chance(200) : 0, length = BUF_COUNT(stream, void *);
    size_t end = length - MIN(behind, length);
    for (; now >= n->cut_until && n->cursor < end; n->cursor++)
        lease_read(t, n->cursor + 1, *buf_pointer_at(&stream, n->cursor), now, now + n->clock_offset);
    if (now < n->next_lease_keeper)
        return;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (!lease_should_keep(t, slot))
            lease_release(t, slot);
        else
            lease_use(t, slot, lease_grant(t, slot));
    }
    n->next_lease_keeper = now + lease_period(t);
    letter l = {now + (is_stormy && !chance(30) ? (usec)chance(15) * SECOND : 0),
                mem_zeroed(sizeof(heartbeat))};
    lease_heartbeat(t, now + n->clock_offset, l.lease_keeper);
    l.arrives = MAX(l.arrives, n->cut_until); /* What was sent into a partition turns up late. */
    BUF_PUSH(&post, l);
    n->is_up = !(t->joined_at && lease_has_left(t));
}

static void deliver(usec now)
{
    size_t kept = 0;
    BUF_EACH (post, letter, l) {
        if (l->arrives > now) {
            BUF_ITEMS(post, letter)[kept++] = *l;
        } else {
            *buf_pointer_at(&stream, BUF_COUNT(stream, void *)) = l->lease_keeper;
            ownership_apply(&truth, BUF_COUNT(stream, void *), l->lease_keeper, now);
        }
    }
    post.len = kept * sizeof(letter);
}

static void strike(node *n, usec now)
{
    usec until = now + (usec)chance(20000) * MILLISECOND;
    uint64_t kind = chance(5);
    if (!n->is_up || kind == 0)
        boot(n, now);
    else if (kind == 1)
        n->is_up = false;
    else if (kind == 2)
        n->frozen_until = until;
    else if (kind == 3)
        n->cut_until = until;
    else
        n->lease.self.is_leaving = true;
}

/* A frozen node counts too: it may wake at any moment. So does a request for a quarter of a lease more. */
static unsigned count_held(usec now)
{
    unsigned holders[SLOT_COUNT] = {0}, held = 0;
    for (const node *n = nodes; n < nodes + NODES; n++) {
        slot_set usable = lease_usable(&n->lease);
        for (unsigned slot = 0;
             n->is_up && now + n->clock_offset < n->lease.lease_until + LEASE / 4 && slot < SLOT_COUNT;
             slot++) {
            held += slots_have(&usable, slot);
            require((holders[slot] += slots_have(&usable, slot)) <= 1, "slot %u has two holders at %s", slot,
                    format_duration(now).text);
        }
    }
    return held;
}

START_TEST(no_slot_has_two_holders_and_every_slot_gets_one)
{
    usec now = SECOND;
    for (node *n = nodes; n < nodes + NODES; n++)
        boot(n, now);
    for (int round = 0; round < 2; round++) {
        for (usec calm = now + 25 * SECOND, end = calm + 40 * SECOND; now < end; now += TICK) {
            if (now < calm && !chance(2))
                strike(&nodes[chance(NODES)], now);
            for (node *n = nodes; n < nodes + NODES; n++)
                if (n->is_up && now >= n->frozen_until)
                    run_node(n, now, now < calm);
            deliver(now);
            count_held(now);
        }
        ck_assert_uint_eq(count_held(now), SLOT_COUNT);
    }
    for (node *n = nodes; n < nodes + NODES; n++)
        lease_free(&n->lease);
    deliver(NEVER);
    BUF_EACH (stream, heartbeat *, lease_keeper)
        free(*lease_keeper);
}
END_TEST

TESTS(a_join_moves_only_the_newcomers_share_and_weights_count,
      no_slot_has_two_holders_and_every_slot_gets_one)
