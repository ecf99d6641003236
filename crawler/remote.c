#include "crawler/remote.h"

#include "base/log.h"
#include "cluster/journal.h"
#include "crawler/service.h"
#include "dedup/keys.h"
#include "frontier/shared.h"
#include "monitor/status.h"

#define PATIENCE (20 * SECOND)
#define STAY_ADVICE "Start it with tiptoe crawl --cluster ... --stay"

struct remote {
    nats *nats;
    caller *caller;
    ownership owners;
    stream_info journal;

    source source;
    const selection *which;
    size_t next_member;
    bool is_previewing;
    buf cursor, reply;
};

remote *remote_open(const nats_address *address, bool creates, error *err)
{
    remote *r = mem_zeroed(sizeof *r);
    stream_info control;
    if ((r->nats = nats_connect(address, err))) {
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
    buf_free(&r->cursor);
    buf_free(&r->reply);
    free(r);
}

static json_t *ask_member(remote *r, const member *m, const json_t *question, span extra, error *err)
{
    json_t *answer = member_is_alive(m, clock_wall())
                         ? service_ask(r->caller, r->nats, m->id, question, extra, &r->reply, err)
                         : NULL;
    if (!answer)
        error_set(err, "the node %s is not running, or does not answer. " STAY_ADVICE, m->name);
    return answer;
}

/* The totals come from the heartbeats, and so need no node to be running. */
static json_t *cluster_status(remote *r, const json_t *question)
{
    json_t *status = json_pack("{sss[]s[]}", "state", "stopped", "busiest", "parked");
    json_object_update_new(status, ownership_to_json(&r->owners, clock_wall()));
    status_merge(status, NULL);
    bool is_running = false;
    BUF_EACH (r->owners.members, const member, m) {
        error ignored;
        json_t *own = ask_member(r, m, question, SPAN(""), &ignored);
        status_merge(status, own);
        is_running |= own != NULL;
        json_decref(own);
    }
    bool is_finished = r->owners.finished_at && r->owners.finished_journal == r->journal.last;
    json_put_text(status, "state", is_finished ? "finished" : is_running ? "running" : "stopped");
    return status;
}

static long long progress_of(const json_t *answer)
{
    static const char *const states[] = {"unknown", "elsewhere", "skipped", "queued", "failed", "fetched"};
    long long rank = COUNT_OF(states) - 1;
    while (rank && strcmp(json_get_text(answer, "state"), states[rank]) != 0)
        rank--;
    return 2 * rank + json_is_true(json_object_get(answer, "stored_here"));
}

/* Each node knows a URL or a host as far as it has met it. The one that has come furthest knows best. */
static bool knows_better(const json_t *answer, const json_t *best)
{
    if (json_object_get(answer, "error") || json_object_get(best, "error"))
        return !json_object_get(answer, "error");
    /* Of a body, a host and a URL. */
    static const char *const measures[] = {"fetched_at", "fetched", "visit"};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (json_get_int(answer, measures[i]) != json_get_int(best, measures[i]))
            return json_get_int(answer, measures[i]) > json_get_int(best, measures[i]);
    return progress_of(answer) > progress_of(best);
}

json_t *remote_ask(remote *r, const json_t *question, buf *body, error *err)
{
    if (strcmp(json_get_text(question, "ask"), "status") == 0)
        return cluster_status(r, question);
    json_t *best = NULL;
    error missing = {""};
    BUF_EACH (r->owners.members, const member, m) {
        json_t *answer = m->is_present || m->stored ? ask_member(r, m, question, SPAN(""), &missing) : NULL;
        if (answer && (!best || knows_better(answer, best))) {
            json_decref(best);
            best = json_incref(answer);
            if (body)
                buf_set(body, buf_span(&r->reply));
        }
        json_decref(answer);
    }
    if (best && !json_object_get(best, "error") &&
        !(missing.text[0] && strcmp(json_get_text(best, "state"), "unknown") == 0)) {
        if (missing.text[0])
            say("this may be out of date, since %s", missing.text);
        return best;
    }
    error_set(err, "%s",
              missing.text[0] ? missing.text
              : best          ? json_get_text(best, "error")
                              : "no node is running. " STAY_ADVICE);
    json_decref(best);
    return NULL;
}

bool remote_order(remote *r, const json_t *order, error *err)
{
    buf parts[JOURNAL_PARTS] = {{0}};
    journal_record_order(&parts[COMMON_SLOT], order);
    return journal_append(r->caller, parts, err);
}

bool remote_add(remote *r, seed_list *seeds, error *err)
{
    buf batch = {0}, parts[JOURNAL_PARTS] = {{0}};
    bool ok;
    while ((ok = seed_list_next(seeds, &batch, err)) && batch.len) {
        offer seed;
        for (wire in = {buf_span(&batch), false}; seeds_next(&in, &seed);)
            journal_record_seed(&parts[host_slot(host_id_of(seed.url.host))], &seed);
        if (!(ok = journal_append(r->caller, parts, err)))
            break;
    }
    buf_free(&batch);
    return ok;
}

bool remote_forget(remote *r, const char *node, error *err)
{
    const member *found = NULL;
    BUF_EACH (r->owners.members, const member, m)
        if (strcmp(m->name, node) == 0 && (!found || member_is_alive(m, clock_wall())))
            found = m;
    if (!found)
        return FAIL(err,
                    "the cluster has no node '%.100s' with pages. tiptoe status --cluster lists its nodes",
                    node);
    if (member_is_alive(found, clock_wall()))
        return FAIL(
            err,
            "the node %s is running, or has only just stopped. Stop it, and wait for its lease to run out",
            node);
    /* Its clock may have been ahead of ours. */
    json_t *order = json_pack("{sssssI}", "do", "forget", "node", node, "before",
                              (json_int_t)MAX(clock_wall(), found->last_heard + 2 * found->lease));
    heartbeat *h = mem_zeroed(sizeof *h);
    span_store(span_of(node), h->sender.name, sizeof h->sender.name);
    h->evictions[h->eviction_count++] = (eviction){found->id, found->last_sequence};
    bool ok = remote_order(r, order, err) && control_stream_append(r->caller, h, &(uint64_t){0}, err);
    json_decref(order);
    free(h);
    return ok;
}

static bool pull_batch(remote *r, const member *m, buf *batch, error *err)
{
    json_t *question = json_pack("{sssOsb}", "ask", "entries", "options", r->which->query->given, "previews",
                                 r->is_previewing);
    json_t *answer = ask_member(r, m, question, buf_span(&r->cursor), err);
    bool ok = answer && (!json_object_get(answer, "error") ||
                         FAIL(err, "the node %s says: %s", m->name, json_get_text(answer, "error")));
    wire in = {buf_span(&r->reply), false};
    buf_set(&r->cursor, wire_get_span(&in));
    buf_set(batch, ok ? in.rest : SPAN(""));
    json_decref(question);
    json_decref(answer);
    return ok;
}

static bool next_batch(source *base, buf *batch, error *err)
{
    remote *r = OWNER_OF(base, remote, source);
    size_t count = BUF_COUNT(r->owners.members, member);
    for (batch->len = 0; !batch->len && r->next_member < count;) {
        const member *m = BUF_ITEMS(r->owners.members, member) + r->next_member;
        if ((member_is_alive(m, clock_wall()) || m->stored) && !pull_batch(r, m, batch, err))
            return false;
        if (!r->cursor.len && ++r->next_member == count && r->is_previewing) {
            r->is_previewing = false;
            r->next_member = 0;
        }
    }
    return true;
}

static void close_source(source *base)
{
    remote_close(OWNER_OF(base, remote, source));
}

source *remote_source(remote *r, const selection *which, error *err)
{
    BUF_EACH (r->owners.members, const member, m) {
        if (m->stored && !member_is_alive(m, clock_wall())) {
            error_set(err,
                      "the node %s has pages and is not running, so the export would lack them. " STAY_ADVICE
                      "; or export the folders with several --dir; or, if it is lost, run: tiptoe forget %s",
                      m->name, m->name);
            remote_close(r);
            return NULL;
        }
    }
    r->source = (source){next_batch, close_source, true};
    r->which = which;
    r->is_previewing = selection_wants_newest(which);
    return &r->source;
}
