#include "control/remote.h"

#include "cluster/journal.h"
#include "control/reconfigure.h"
#include "control/seeds.h"
#include "control/service.h"
#include "dedup/keys.h"
#include "replication/records.h"

#define PATIENCE (20 * SECOND)

remote *remote_open(const nats_address *address, bool creates, error *err)
{
    remote *r = mem_zeroed(sizeof *r);
    stream_info control;
    if ((r->nats = nats_connect(address, LINK_FOR_BULK, err))) {
        r->caller = caller_new(r->nats, PATIENCE);
        if (stream_open(r->caller, CONTROL_STREAM, creates, &control, err) &&
            stream_open(r->caller, JOURNAL_STREAM, creates, &r->journal, err) &&
            control_stream_load(r->caller, &r->owners, err))
            return r;
    }
    remote_close(r);
    return NULL;
}

void remote_close(remote *r)
{
    if (!r)
        return;
    caller_free(r->caller);
    nats_close(r->nats);
    ownership_free(&r->owners);
    free(r);
}

json_t *remote_ask_node(remote *r, const member *m, const json_t *question, buf *bytes, error *err)
{
    buf ignored = {0};
    bool is_alive = member_is_alive(m, r->owners.read_at);
    if (is_alive)
        service_ask(r->caller, m->id, question, SPAN(""));
    json_t *answer = is_alive ? service_await(r->caller, bytes ? bytes : &ignored) : NULL;
    if (!answer)
        error_set(err, "the node %s is not running, or does not answer. " STAY_ADVICE, m->name);
    buf_free(&ignored);
    return answer;
}

bool remote_has_all_pages(const remote *r, error *err)
{
    BUF_EACH (r->owners.members, const member, m)
        if (m->stored && !member_is_alive(m, r->owners.read_at))
            return FAIL(
                err,
                "the node %s has pages and is not running, so the result would lack them. " STAY_ADVICE
                "; or export the folders with several --dir; or, if it is lost, run: tiptoe forget %s",
                m->name, m->name);
    return true;
}

static bool add_seeds(remote *r, const order *o, error *err)
{
    buf parts[JOURNAL_PARTS] = {{0}}, typed = {0}, record = {0};
    bool ok = seeds_from_texts(o->urls, &typed, err);
    const span batches[] = {o->seeds, buf_span(&typed)};
    frontier_event e = {EVENT_OFFERED};
    for (size_t i = 0; ok && i < COUNT_OF(batches); i++) {
        for (wire in = {batches[i], false}; seeds_next(&in, &e.offered.offer); record.len = 0) {
            record_of_event(&e, 0, &record);
            wire_put_span(&parts[host_slot(host_id_of(e.offered.offer.url.host))], buf_span(&record));
        }
    }
    buf_free(&typed);
    buf_free(&record);
    return ok && journal_append(r->caller, parts, err);
}

static bool broadcast(remote *r, const order *o, error *err)
{
    buf parts[JOURNAL_PARTS] = {{0}}, record = {0};
    json_t *json = order_to_broadcast(o);
    record_of_order(json, &record);
    wire_put_span(&parts[COMMON_SLOT], buf_span(&record));
    json_decref(json);
    buf_free(&record);
    return journal_append(r->caller, parts, err);
}

static bool forget(remote *r, order o, error *err)
{
    const member *found = NULL;
    BUF_EACH (r->owners.members, const member, m)
        if (strcmp(m->name, o.node) == 0 && (!found || member_is_alive(m, r->owners.read_at)))
            found = m;
    if (!found)
        return FAIL(err,
                    "the cluster has no node '%.100s' with pages. tiptoe status --cluster lists its nodes",
                    o.node);
    if (member_is_alive(found, r->owners.read_at))
        return FAIL(
            err,
            "the node %s is running, or has only just stopped. Stop it, and wait for its lease to run out",
            o.node);
    o.before =
        MAX(clock_wall(), found->last_heard + 2 * found->lease); /* Its clock may have been ahead of ours. */
    heartbeat *h = mem_zeroed(sizeof *h);
    span_store(span_of(o.node), h->sender.name, sizeof h->sender.name);
    h->evictions[h->eviction_count++] = (eviction){found->id, found->last_sequence};
    bool ok = broadcast(r, &o, err) && control_stream_append(r->caller, h, &(uint64_t){0}, err);
    free(h);
    return ok;
}

bool remote_order(remote *r, const order *o, error *err)
{
    return o->kind == ORDER_ADD      ? add_seeds(r, o, err)
           : o->kind == ORDER_FORGET ? forget(r, *o, err)
                                     : order_check(o, err) && broadcast(r, o, err);
}
