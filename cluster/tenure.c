#include "cluster/tenure.h"

#define BEATS_A_LEASE 6

typedef struct {
    uint64_t id, last_sequence;
    usec length;
} silence;

usec tenure_period(const tenure *t)
{
    return MIN(t->self.lease / BEATS_A_LEASE, SECOND);
}

void tenure_start(tenure *t, const member *self, usec now)
{
    *t = (tenure){.self = *self};
    /* Nodes that start together then see each other before any takes everything. */
    t->claims_from = now + tenure_period(t) / 2;
}

void tenure_free(tenure *t)
{
    ownership_free(&t->log);
    buf_free(&t->silences);
    buf_free(&t->evicted);
}

void tenure_reset(tenure *t, usec now)
{
    usec lease = t->self.lease;
    BUF_EACH (t->log.members, const member, m)
        lease = MAX(lease, m->lease);
    tenure_free(t);
    memset(t->using, 0, sizeof t->using);
    memset(t->releasing, 0, sizeof t->releasing);
    t->lease_until = t->last_echo = 0;
    t->joined_at = 0;
    t->quiet_until = now + lease + lease / 2;
}

uint64_t tenure_grant(const tenure *t, unsigned slot)
{
    uint64_t grant = t->log.holders[slot] == t->self.id ? t->log.granted_at[slot] : 0;
    return grant == t->releasing[slot] ? 0 : grant;
}

bool tenure_should_keep(tenure *t, unsigned slot)
{
    return !t->self.is_leaving && ownership_ring(&t->log)[slot] == t->self.id;
}

void tenure_use(tenure *t, unsigned slot, uint64_t grant)
{
    t->using[slot] = grant;
}

void tenure_release(tenure *t, unsigned slot)
{
    t->using[slot] = 0;
    if (tenure_grant(t, slot))
        t->releasing[slot] = tenure_grant(t, slot);
}

static bool uses(const tenure *t, unsigned slot)
{
    return t->using[slot] && t->using[slot] == tenure_grant(t, slot);
}

slot_set tenure_usable(const tenure *t)
{
    slot_set usable = {{0}};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        slots_put(&usable, slot, uses(t, slot));
    return usable;
}

bool tenure_is_settled(tenure *t)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (tenure_should_keep(t, slot) ? !uses(t, slot) : t->log.holders[slot] == t->self.id)
            return false;
    return t->joined_at;
}

bool tenure_has_left(const tenure *t)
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
static bool is_dead(const tenure *t, const member *m)
{
    const silence *s = silence_of(&t->silences, m);
    return (m->folder == t->self.folder && m->machine == t->self.machine) ||
           (s && s->length >= m->lease + m->lease / 2);
}

void tenure_heartbeat(tenure *t, usec now, heartbeat *out)
{
    t->self.counter++;
    t->self.sent_at = now;
    out->sender = t->self;
    out->sender.idle_at = tenure_is_settled(t) ? t->self.idle_at : 0;
    out->eviction_count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        bool is_ours = t->log.holders[slot] == t->self.id, releases = is_ours && !tenure_grant(t, slot);
        slots_put(&out->claims, slot, !is_ours && now >= t->claims_from && tenure_should_keep(t, slot));
        slots_put(&out->releases, slot, releases);
        slots_put(&out->counted, slot, uses(t, slot) || (releases && t->totals[slot].hosts));
        out->totals[slot] = t->totals[slot];
    }
    BUF_EACH (t->log.members, const member, m)
        if (m->is_present && m->id != t->self.id && out->eviction_count < MOST_EVICTIONS && is_dead(t, m))
            out->evictions[out->eviction_count++] = (eviction){m->id, m->last_sequence};
}

/* Silence counts only while our own heartbeats come back. Otherwise it may be we who are cut off. */
static void count_silences(tenure *t, usec now)
{
    usec step = t->last_echo ? MIN(now - t->last_echo, 2 * tenure_period(t)) : 0;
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

void tenure_read(tenure *t, uint64_t sequence, const heartbeat *h, usec server_time, usec now)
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
