#include "control/remote_source.h"

#include "control/service.h"

typedef struct {
    source source;
    remote *remote;
    json_t *question;
    buf nodes; /* Of const member *. */
    size_t asked;
    bool is_previewing;
    buf reply;
    wire batches; /* Those of the reply that are yet to be given. */
} cluster_source;

static const member *asked_node(const cluster_source *s)
{
    return s->asked < BUF_COUNT(s->nodes, void *) ? BUF_ITEMS(s->nodes, const member *)[s->asked] : NULL;
}

static void ask(cluster_source *s, span cursor)
{
    json_put(s->question, "previews", json_boolean(s->is_previewing));
    if (asked_node(s))
        service_ask(s->remote->caller, asked_node(s)->id, s->question, cursor);
}

/* The next answer is asked for at once, so the node makes it while this one is exported. */
static bool take_answer(cluster_source *s, error *err)
{
    const char *name = asked_node(s)->name;
    json_t *answer = service_await(s->remote->caller, &s->reply);
    bool ok = answer ? !json_object_get(answer, "error") ||
                           FAIL(err, "the node %s says: %s", name, json_get_text(answer, "error"))
                     : FAIL(err, "the node %s is not running, or does not answer. " STAY_ADVICE, name);
    json_decref(answer);
    s->batches = (wire){buf_span(&s->reply), false};
    span cursor = wire_get_span(&s->batches);
    if (!cursor.len && (s->asked++, !asked_node(s)) && s->is_previewing) {
        s->is_previewing = false;
        s->asked = 0;
    }
    if (ok)
        ask(s, cursor);
    return ok;
}

static bool next_batch(source *base, buf *batch, error *err)
{
    cluster_source *s = OWNER_OF(base, cluster_source, source);
    for (batch->len = 0; !batch->len && (wire_more(&s->batches) || asked_node(s));)
        if (wire_more(&s->batches))
            buf_add(batch, wire_get_span(&s->batches));
        else if (!take_answer(s, err))
            return false;
    return true;
}

static void close_source(source *base)
{
    cluster_source *s = OWNER_OF(base, cluster_source, source);
    json_decref(s->question);
    buf_free(&s->nodes);
    buf_free(&s->reply);
    free(s);
}

source *remote_source(remote *r, const selection *which, error *err)
{
    if (!remote_has_all_pages(r, err))
        return NULL;
    cluster_source *s = mem_zeroed(sizeof *s);
    BUF_EACH (r->owners.members, member, m)
        if (member_is_alive(m, r->owners.read_at))
            *buf_pointer_at(&s->nodes, BUF_COUNT(s->nodes, void *)) = m;
    bool is_merged = BUF_COUNT(s->nodes, void *) > 1;
    s->source = (source){next_batch, close_source, is_merged};
    s->remote = r;
    s->question =
        json_pack("{sssOsb}", "ask", "batches", "options", which->query->given, "merged", is_merged);
    s->is_previewing = selection_wants_previews(which, is_merged);
    ask(s, SPAN(""));
    return &s->source;
}
