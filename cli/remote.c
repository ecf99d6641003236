#include "cli/remote.h"

#include "cluster/carrier.h"
#include "crawler/service.h"
#include "dedup/keys.h"
#include "frontier/shared.h"

#define PATIENCE (20 * SECOND)
#define LISTED_HOSTS 10
#define STAY_ADVICE "Start it with tiptoe crawl --cluster ... --stay"

struct remote {
    nats *nats;
    caller *caller;
    ownership roster;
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
            roster_load(r->caller, &r->roster, err))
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
    ownership_free(&r->roster);
    buf_free(&r->cursor);
    buf_free(&r->reply);
    free(r);
}

static bool is_alive(const member *m)
{
    return m->is_present && clock_wall() < m->last_heard + 2 * m->lease;
}

static json_t *ask_member(remote *r, const member *m, const json_t *question, span extra, error *err)
{
    json_t *answer =
        is_alive(m) ? service_ask(r->caller, r->nats, m->id, question, extra, &r->reply, err) : NULL;
    if (!answer)
        error_set(err, "the node %s is not running, or does not answer. " STAY_ADVICE, m->name);
    return answer;
}

static void add_counts(json_t *to, const json_t *from)
{
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)from, name, count)
        json_put_int(to, name, json_get_int(to, name) + json_integer_value(count));
}

static void merge_ranked(json_t *to, const json_t *from)
{
    size_t i;
    json_t *host;
    json_array_foreach (from, i, host) {
        size_t at = 0;
        while (at < json_array_size(to) &&
               json_get_int(json_array_get(to, at), "queued") >= json_get_int(host, "queued"))
            at++;
        json_array_insert(to, at, host);
        json_array_remove(to, LISTED_HOSTS);
    }
}

static void merge_status(json_t *status, const json_t *own)
{
    static const char *const sums[] = {"duplicates", "in_flight",        "requests",     "bytes",
                                       "disk_bytes", "bytes_per_second", "parked_hosts", "parked_urls"};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        json_put_int(status, sums[i], json_get_int(status, sums[i]) + json_get_int(own, sums[i]));
    json_put(status, "rate", json_real(json_get_real(status, "rate") + json_get_real(own, "rate")));
    add_counts(json_child(status, "skipped"), json_object_get(own, "skipped"));
    add_counts(json_child(status, "errors"), json_object_get(own, "errors"));
    merge_ranked(json_object_get(status, "busiest"), json_object_get(own, "busiest"));
    merge_ranked(json_object_get(status, "parked"), json_object_get(own, "parked"));
    if (own && json_get_int(own, "time_needed") >= json_get_int(status, "time_needed")) {
        json_object_set(status, "time_needed", json_object_get(own, "time_needed"));
        json_object_set(status, "limited_by", json_object_get(own, "limited_by"));
        json_object_set(status, "paused", json_object_get(own, "paused"));
    }
}

/* The totals come from the heartbeats, and so need no node to be running. */
static json_t *cluster_status(remote *r, const json_t *question)
{
    json_t *status = json_pack("{sss[]s[]}", "state", "stopped", "busiest", "parked");
    json_object_update_new(status, ownership_to_json(&r->roster, clock_wall()));
    merge_status(status, NULL);
    bool is_running = false;
    BUF_EACH (r->roster.members, const member, m) {
        error ignored;
        json_t *own = ask_member(r, m, question, SPAN(""), &ignored);
        merge_status(status, own);
        is_running |= own != NULL;
        json_decref(own);
    }
    bool is_finished = r->roster.finished_at && r->roster.finished_journal == r->journal.last;
    json_put_text(status, "state", is_finished ? "finished" : is_running ? "running" : "stopped");
    return status;
}

/* Each node knows a URL as far as it has met it. The one that fetched it last knows best. */
static int64_t worth_of(const json_t *answer)
{
    static const char *const states[] = {"unknown", "elsewhere", "skipped", "queued", "failed", "fetched"};
    if (json_object_get(answer, "error"))
        return 0;
    int64_t worth = 1 + json_get_int(answer, "fetched_at") + json_get_int(answer, "fetched");
    for (size_t i = 0; i < COUNT_OF(states); i++)
        worth += strcmp(json_get_text(answer, "state"), states[i]) == 0 ? (int64_t)i * 4 : 0;
    return worth + 32 * json_get_int(answer, "visit") +
           2 * json_is_true(json_object_get(answer, "stored_here"));
}

json_t *remote_ask(remote *r, const json_t *question, buf *body, error *err)
{
    if (strcmp(json_get_text(question, "ask"), "status") == 0)
        return cluster_status(r, question);
    json_t *best = NULL;
    error missing = {""};
    BUF_EACH (r->roster.members, const member, m) {
        json_t *answer = m->is_present || m->stored ? ask_member(r, m, question, SPAN(""), &missing) : NULL;
        if (answer && (!best || worth_of(answer) > worth_of(best))) {
            json_decref(best);
            best = json_incref(answer);
            if (body)
                buf_set(body, buf_span(&r->reply));
        }
        json_decref(answer);
    }
    if (best && !json_object_get(best, "error") &&
        !(missing.text[0] && strcmp(json_get_text(best, "state"), "unknown") == 0))
        return best;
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
    return journal_append(r->caller, parts, &(uint64_t){0}, err);
}

bool remote_add(remote *r, seed_pile *seeds, error *err)
{
    buf batch = {0}, parts[JOURNAL_PARTS] = {{0}};
    bool ok;
    while ((ok = seed_pile_next(seeds, &batch, err)) && batch.len) {
        offer seed;
        for (wire in = {buf_span(&batch), false}; seeds_next(&in, &seed);)
            journal_record_seed(&parts[host_slot(host_id_of(seed.url.host))], &seed);
        if (!(ok = journal_append(r->caller, parts, &(uint64_t){0}, err)))
            break;
    }
    buf_free(&batch);
    return ok;
}

bool remote_forget(remote *r, const char *node, error *err)
{
    const member *found = NULL;
    BUF_EACH (r->roster.members, const member, m)
        if (strcmp(m->name, node) == 0 && (!found || is_alive(m)))
            found = m;
    if (!found)
        return FAIL(err,
                    "the cluster has no node '%.100s' with pages. tiptoe status --cluster lists its nodes",
                    node);
    if (is_alive(found))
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
    bool ok = remote_order(r, order, err) && roster_append(r->caller, h, &(uint64_t){0}, err);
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
    size_t count = BUF_COUNT(r->roster.members, member);
    for (batch->len = 0; !batch->len && r->next_member < count;) {
        const member *m = BUF_ITEMS(r->roster.members, member) + r->next_member;
        if ((is_alive(m) || m->stored) && !pull_batch(r, m, batch, err))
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
    BUF_EACH (r->roster.members, const member, m) {
        if (m->stored && !is_alive(m)) {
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
