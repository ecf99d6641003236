#include "control/service.h"

#include "export/export.h"
#include "monitor/answer.h"

/* Each answer costs a round trip, so it carries several batches. */
#define ANSWER_BYTES (512 * KIB)
#define LONGEST_ANSWERING SECOND

struct service {
    store *store;
    nats *nats;
    const char *node;
};

static json_t *give_entries(service *s, const json_t *question, span cursor_bytes, buf *out, error *err)
{
    export_plan plan;
    buf cursor = {0}, batch = {0};
    buf_add(&cursor, cursor_bytes);
    bool ok = export_plan_make(&plan, json_object_get(question, "options"),
                               json_is_true(json_object_get(question, "merged")), err);
    site_book *sites = site_book_new();
    plan.selection.previews = json_is_true(json_object_get(question, "previews"));
    usec until = clock_steady() + LONGEST_ANSWERING;
    do {
        batch.len = 0;
        ok = ok && entries_read(s->store, &plan.selection, sites, &cursor, &batch, err);
        wire_put_span(out, buf_span(&batch));
    } while (ok && cursor.len && out->len < ANSWER_BYTES && clock_steady() < until);
    site_book_free(sites);
    batch.len = 0;
    wire_put_span(&batch, buf_span(&cursor));
    buf_add(&batch, buf_span(out));
    buf_swap(&batch, out);
    export_plan_free(&plan);
    buf_free(&cursor);
    buf_free(&batch);
    return ok ? json_object() : NULL;
}

static void on_request(void *context, span message, const char *reply_to)
{
    service *s = context;
    error err;
    wire in = {message, false};
    buf rest = {0}, reply = {0};
    json_t *question = json_read(wire_get_span(&in));
    json_t *answer = strcmp(json_get_text(question, "ask"), "batches") == 0
                         ? give_entries(s, question, in.rest, &rest, &err)
                         : monitor_answer(s->store, question, &rest, &err);
    if (!answer)
        answer = json_pack("{so}", "error", json_text(span_of(err.text)));
    json_put_text(answer, "node", s->node);
    json_write_with_bytes(answer, buf_span(&rest), &reply);
    nats_reply(s->nats, reply_to, buf_span(&reply));
    json_decref(question);
    json_decref(answer);
    buf_free(&rest);
    buf_free(&reply);
}

service *service_start(store *st, const nats_address *address, const char *node, uint64_t member_id,
                       error *err)
{
    service *s = mem_zeroed(sizeof *s);
    *s = (service){st, nats_connect(address, LINK_FOR_BULK, err), node};
    if (s->nats && nats_listen(s->nats, nats_subject(s->nats, "ask", (int64_t)member_id), on_request, s, err))
        return s;
    service_stop(s);
    return NULL;
}

void service_stop(service *s)
{
    if (s)
        nats_close(s->nats);
    free(s);
}

void service_ask(caller *c, uint64_t member_id, const json_t *question, span extra)
{
    buf request = {0};
    json_write_with_bytes(question, extra, &request);
    nats_ask(c, nats_subject(caller_connection(c), "ask", (int64_t)member_id), buf_span(&request));
    buf_free(&request);
}

json_t *service_await(caller *c, buf *rest)
{
    buf reply = {0};
    bool ok = nats_await(c, &reply);
    wire in = {buf_span(&reply), false};
    json_t *answer = ok ? json_read(wire_get_span(&in)) : NULL;
    buf_set(rest, in.rest);
    buf_free(&reply);
    return answer;
}
