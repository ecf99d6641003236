#include "cluster/ownership.h"

#include "cluster/ring.h"

#define PROTOCOL 1
/* clang-format off */
#define MEMBER_NUMBERS(X) \
    X(id) X(folder) X(machine) X(weight) X(lease) X(counter) X(sent_at) X(idle_at) X(is_leaving) \
    X(stored) X(centi_rate) X(lag) X(is_present) X(last_sequence) X(last_heard)
/* clang-format on */

static void encode_member(const member *m, buf *out)
{
#define PUT_MEMBER(field) wire_put(out, (uint64_t)m->field);
    MEMBER_NUMBERS(PUT_MEMBER)
    wire_put_span(out, span_of(m->name));
}

static void decode_member(wire *in, member *m)
{
    *m = (member){0};
#define GET_MEMBER(field) m->field = (typeof(m->field))wire_get(in);
    MEMBER_NUMBERS(GET_MEMBER)
    span_store(wire_get_span(in), m->name, sizeof m->name);
    m->weight = MIN(m->weight, 100);
    m->lease = MAX(MIN(m->lease, DAY), 0);
}

static void encode_totals(const slot_totals *totals, buf *out)
{
#define PUT_TOTAL(field) wire_put(out, (uint64_t)MAX(totals->field, 0));
    SLOT_COUNTERS(PUT_TOTAL)
}

static void decode_totals(wire *in, slot_totals *totals)
{
#define GET_TOTAL(field) totals->field = wire_get_int(in) % (INT64_C(1) << 50);
    SLOT_COUNTERS(GET_TOTAL)
}

void heartbeat_encode(const heartbeat *h, buf *out)
{
    wire_put(out, PROTOCOL);
    encode_member(&h->sender, out);
    BUF_PUSH(out, h->claims);
    BUF_PUSH(out, h->releases);
    BUF_PUSH(out, h->counted);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slots_have(&h->counted, slot))
            encode_totals(&h->totals[slot], out);
    /* A reader of release 0.1 stops after so many, and passes over the rest. */
    for (unsigned i = 0; i < MOST_EVICTIONS; i++) {
        wire_put(out, i < h->eviction_count ? h->evictions[i].id : 0);
        wire_put(out, i < h->eviction_count ? h->evictions[i].last_sequence : 0);
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slots_have(&h->counted, slot))
            wire_put(out, (uint64_t)h->totals[slot].bytes);
}

bool heartbeat_decode(span bytes, heartbeat *out)
{
    wire in = {bytes, false};
    if (wire_get(&in) != PROTOCOL)
        return false;
    decode_member(&in, &out->sender);
    slot_set *sets[] = {&out->claims, &out->releases, &out->counted};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        span bits = wire_get_raw(&in, sizeof(slot_set));
        if (in.bad)
            return false;
        memcpy(sets[i], bits.ptr, bits.len);
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slots_have(&out->counted, slot))
            decode_totals(&in, &out->totals[slot]);
    out->eviction_count = 0;
    for (unsigned i = 0; i < MOST_EVICTIONS && wire_more(&in); i++) {
        eviction *e = &out->evictions[out->eviction_count];
        e->id = wire_get(&in);
        e->last_sequence = wire_get(&in);
        out->eviction_count += e->id != 0;
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slots_have(&out->counted, slot))
            out->totals[slot].bytes = wire_more(&in) ? wire_get_int(&in) % (INT64_C(1) << 54) : 0;
    return !in.bad;
}

member *ownership_find(const ownership *o, uint64_t id)
{
    BUF_EACH (o->members, member, m)
        if (m->id == id)
            return m;
    return NULL;
}

unsigned ownership_present(const ownership *o)
{
    unsigned count = 0;
    BUF_EACH (o->members, const member, m)
        count += m->is_present;
    return count;
}

static void drop_absent(ownership *o, const char *name)
{
    size_t kept = 0;
    BUF_EACH (o->members, const member, m)
        if (m->is_present || (m->stored && strcmp(m->name, name) != 0))
            BUF_ITEMS(o->members, member)[kept++] = *m;
    o->members.len = kept * sizeof(member);
}

static void depart(ownership *o, member *m)
{
    m->is_present = o->ring_is_current = false;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (o->holders[slot] == m->id)
            o->holders[slot] = 0;
}

/* Gives whether the sender still holds any slot. */
static bool move_slots(ownership *o, member *m, const heartbeat *h)
{
    bool holds_any = false;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        uint64_t *holder = &o->holders[slot];
        if (*holder == m->id && slots_have(&h->counted, slot))
            o->totals[slot] = h->totals[slot];
        if (*holder == m->id && slots_have(&h->releases, slot)) {
            *holder = 0;
        } else if (!*holder && slots_have(&h->claims, slot)) {
            *holder = m->id;
            o->granted_at[slot] = o->sequence;
            m->idle_at = 0;
        }
        holds_any |= *holder == m->id;
    }
    return holds_any;
}

static void check_finished(ownership *o, const member *sender)
{
    bool agrees = sender->idle_at;
    BUF_EACH (o->members, const member, m)
        agrees &= !m->is_present || m->idle_at == sender->idle_at;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        agrees &= o->holders[slot] != 0;
    if (agrees) {
        o->finished_at = o->sequence;
        o->finished_journal = sender->idle_at - 1;
    }
}

static void evict(ownership *o, const heartbeat *h)
{
    for (const eviction *e = h->evictions; e < h->evictions + h->eviction_count; e++) {
        member *victim = ownership_find(o, e->id);
        if (victim && victim->is_present && victim->last_sequence == e->last_sequence) {
            victim->stored =
                victim->folder == h->sender.folder ? 0 : victim->stored; /* Its successor has its pages. */
            depart(o, victim);
        }
    }
}

/* One node may speak for another that has stopped, and knows less than that one does. */
static bool is_needless_recall(const ownership *o, const member *sender)
{
    BUF_EACH (o->members, const member, m)
        if (sender->is_leaving && !sender->folder && strcmp(m->name, sender->name) == 0)
            return true;
    return false;
}

void ownership_apply(ownership *o, uint64_t sequence, const heartbeat *h, usec server_time)
{
    o->sequence = sequence;
    member *m = ownership_find(o, h->sender.id);
    if (!h->sender.id) {
        evict(o, h);
        drop_absent(o, h->sender.name);
    }
    if (!h->sender.id || (m ? h->sender.counter <= m->counter : is_needless_recall(o, &h->sender)))
        return;
    if (!m) {
        drop_absent(o, h->sender.name);
        buf_add_zeros(&o->members, sizeof *m);
        m = BUF_ITEMS(o->members, member) + BUF_COUNT(o->members, member) - 1;
        o->finished_at = 0;
    }
    o->ring_is_current &= m->is_present && m->is_leaving == h->sender.is_leaving;
    *m = h->sender;
    m->is_present = true;
    m->last_sequence = sequence;
    m->last_heard = server_time;
    evict(o, h);
    if (!move_slots(o, m, h) && m->is_leaving)
        depart(o, m);
    check_finished(o, m);
}

const uint64_t *ownership_ring(ownership *o)
{
    if (o->ring_is_current)
        return o->ring;
    buf nodes = {0};
    BUF_EACH (o->members, const member, m) {
        ring_node node = {m->id, m->name, m->weight};
        if (m->is_present && !m->is_leaving)
            BUF_PUSH(&nodes, node);
    }
    ring_assign((const ring_node *)(const void *)buf_text(&nodes), BUF_COUNT(nodes, ring_node), o->ring);
    buf_free(&nodes);
    o->ring_is_current = true;
    return o->ring;
}

void ownership_free(ownership *o)
{
    buf_free(&o->members);
    *o = (ownership){0};
}

void ownership_encode(const ownership *o, buf *out)
{
    const uint64_t numbers[] = {PROTOCOL, o->sequence, o->finished_at, o->finished_journal};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_put(out, numbers[i]);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        wire_put(out, o->holders[slot]);
        wire_put(out, o->granted_at[slot]);
        encode_totals(&o->totals[slot], out);
    }
    BUF_EACH (o->members, const member, m)
        encode_member(m, out);
}

bool ownership_decode(span bytes, ownership *out)
{
    wire in = {bytes, false};
    ownership_free(out);
    if (wire_get(&in) != PROTOCOL)
        return false;
    out->sequence = wire_get(&in);
    out->finished_at = wire_get(&in);
    out->finished_journal = wire_get(&in);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        out->holders[slot] = wire_get(&in);
        out->granted_at[slot] = wire_get(&in);
        decode_totals(&in, &out->totals[slot]);
    }
    for (member m; wire_more(&in); BUF_PUSH(&out->members, m))
        decode_member(&in, &m);
    return !in.bad;
}

static json_t *describe_member(const ownership *o, const member *m, usec wall)
{
    int64_t slots = 0, queued = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        slots += o->holders[slot] == m->id;
        queued += o->holders[slot] == m->id ? o->totals[slot].queued : 0;
    }
    bool is_silent = wall - m->last_heard > m->lease;
    const char *state = !m->is_present  ? "stopped"
                        : is_silent     ? "silent"
                        : m->is_leaving ? "leaving"
                        : m->idle_at    ? "idle"
                                        : "running";
    return json_pack(
        "{so ss si sf sI sf sI sI so sf}", "node", json_text(span_of(m->name)), "state", state, "weight",
        (int)m->weight, "share", (double)slots / SLOT_COUNT, "queued", (json_int_t)queued, "rate",
        m->is_present && !is_silent ? (double)m->centi_rate / 100 : 0.0, "stored", (json_int_t)m->stored,
        "lag", (json_int_t)m->lag, "last_heartbeat", json_time_or_null(m->last_heard), "heartbeat_age",
        (double)(MAX(wall - m->last_heard, 0) / MILLISECOND) / 1000);
}

json_t *ownership_to_json(const ownership *o, usec wall)
{
    json_t *view = json_object(), *nodes = json_array(), *absent = json_array();
    slot_totals sum = {0};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
#define ADD_TOTAL(field) sum.field += o->totals[slot].field;
        SLOT_COUNTERS(ADD_TOTAL)
    }
#define SHOW_TOTAL(field) json_put_int(view, #field, sum.field);
    SLOT_COUNTERS(SHOW_TOTAL)
    BUF_EACH (o->members, const member, m)
        if (m->is_present || m->stored)
            json_array_append_new(m->is_present ? nodes : absent, describe_member(o, m, wall));
    json_put(view, "nodes", nodes);
    json_put(view, "absent_nodes", absent);
    return view;
}
