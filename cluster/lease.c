#include "cluster/lease.h"

#define HEARTBEATS_A_LEASE 6

typedef struct {
    uint64_t id, last_sequence;
    usec length;
} silence;

usec lease_period(const lease_state *t)
{
    return MIN(t->self.lease / HEARTBEATS_A_LEASE, SECOND);
}

void lease_start(lease_state *t, const member *self, usec now)
{
    *t = (lease_state){.self = *self};
    /* Nodes that start together then see each other before any takes everything. */
    t->claims_from = now + lease_period(t) / 2;
}

void lease_free(lease_state *t)
{
    ownership_free(&t->log);
    buf_free(&t->silences);
    buf_free(&t->evicted);
}

void lease_reset(lease_state *t, usec now)
{
    usec lease = t->self.lease;
    BUF_EACH (t->log.members, const member, m)
        lease = MAX(lease, m->lease);
    lease_free(t);
    memset(t->using, 0, sizeof t->using);
    memset(t->releasing, 0, sizeof t->releasing);
    t->lease_until = t->last_echo = 0;
    t->joined_at = 0;
    t->quiet_until = now + lease_takeover_time(lease);
}

uint64_t lease_grant(const lease_state *t, unsigned slot)
{
    uint64_t grant = t->log.holders[slot] == t->self.id ? t->log.granted_at[slot] : 0;
    return grant == t->releasing[slot] ? 0 : grant;
}

bool lease_should_keep(lease_state *t, unsigned slot)
{
    return !t->self.is_leaving && ownership_ring(&t->log)[slot] == t->self.id;
}

void lease_use(lease_state *t, unsigned slot, uint64_t grant)
{
    t->using[slot] = grant;
}

void lease_release(lease_state *t, unsigned slot)
{
    t->using[slot] = 0;
    if (lease_grant(t, slot))
        t->releasing[slot] = lease_grant(t, slot);
}

static bool uses(const lease_state *t, unsigned slot)
{
    return t->using[slot] && t->using[slot] == lease_grant(t, slot);
}

slot_set lease_usable(const lease_state *t)
{
    slot_set usable = {{0}};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        slots_put(&usable, slot, uses(t, slot));
    return usable;
}

bool lease_is_settled(lease_state *t)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (lease_should_keep(t, slot) ? !uses(t, slot) : t->log.holders[slot] == t->self.id)
            return false;
    return t->joined_at;
}

bool lease_has_left(const lease_state *t)
{
    const member *m = ownership_find(&t->log, t->self.id);
    return t->self.is_leaving && (!m || !m->is_present);
}

static const silence *silence_of(const buf *silences, const member *m)
{
    BUF_EACH (*silences, const silence, s)
        if (s->id == m->id && s->last_sequence == m->last_sequence)
            return s;
    return NULL;
}

/* We hold this folder's lock on this machine, so the run before us is surely dead. */
static bool is_dead(const lease_state *t, const member *m)
{
    const silence *s = silence_of(&t->silences, m);
    return (m->folder == t->self.folder && m->machine == t->self.machine) ||
           (s && s->length >= lease_takeover_time(m->lease));
}

void lease_heartbeat(lease_state *t, usec now, heartbeat *out)
{
    t->self.counter++;
    t->self.sent_at = now;
    out->sender = t->self;
    out->sender.idle_at = lease_is_settled(t) ? t->self.idle_at : 0;
    out->eviction_count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        bool is_ours = t->log.holders[slot] == t->self.id, releases = is_ours && !lease_grant(t, slot);
        slots_put(&out->claims, slot, !is_ours && now >= t->claims_from && lease_should_keep(t, slot));
        slots_put(&out->releases, slot, releases);
        slots_put(&out->counted, slot, uses(t, slot) || (releases && t->totals[slot].hosts));
        out->totals[slot] = t->totals[slot];
    }
    BUF_EACH (t->log.members, const member, m)
        if (m->is_present && m->id != t->self.id && out->eviction_count < MOST_EVICTIONS && is_dead(t, m))
            out->evictions[out->eviction_count++] = (eviction){m->id, m->last_sequence};
}

/* Silence counts only while our own heartbeats come back. Otherwise it may be we who are cut off. */
static void count_silences(lease_state *t, usec now)
{
    usec step = t->last_echo ? MIN(now - t->last_echo, 2 * lease_period(t)) : 0;
    buf next = {0};
    BUF_EACH (t->log.members, const member, m) {
        const silence *was = m->is_present ? silence_of(&t->silences, m) : NULL;
        silence s = {m->id, m->last_sequence, was ? was->length + step : 0};
        if (m->is_present)
            BUF_PUSH(&next, s);
    }
    buf_free(&t->silences);
    t->silences = next;
    t->last_echo = now;
}

void lease_read(lease_state *t, uint64_t sequence, const heartbeat *h, usec server_time, usec now)
{
    for (unsigned i = 0; h->sender.id == t->self.id && i < h->eviction_count; i++) {
        const member *victim = ownership_find(&t->log, h->evictions[i].id);
        if (victim && victim->is_present && victim->last_sequence == h->evictions[i].last_sequence &&
            victim->folder != t->self.folder)
            buf_add(&t->evicted, (span){victim->name, strlen(victim->name) + 1});
    }
    ownership_apply(&t->log, sequence, h, server_time);
    const member *own = h->sender.id == t->self.id ? ownership_find(&t->log, t->self.id) : NULL;
    if (own && own->last_sequence == sequence) {
        t->joined_at = t->joined_at ? t->joined_at : sequence;
        if (h->sender.sent_at >= t->quiet_until)
            t->lease_until = MAX(t->lease_until, h->sender.sent_at + t->self.lease);
        count_silences(t, now);
    }
    t->has_seen_finish |= t->joined_at && t->log.finished_at == sequence;
}
