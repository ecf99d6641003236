#include "crawler/service.h"

#include "export/export.h"
#include "monitor/answer.h"

static json_t *give_entries(service *s, const json_t *question, span cursor_bytes, buf *out, error *err)
{
    export_plan plan;
    buf cursor = {0}, batch = {0};
    buf_add(&cursor, cursor_bytes);
    bool ok = export_plan_make(&plan, json_object_get(question, "options"), true, err);
    site_book *sites = site_book_new();
    plan.selection.previews = json_is_true(json_object_get(question, "previews"));
    ok = ok && entries_read(s->store, &plan.selection, sites, &cursor, &batch, err);
    site_book_free(sites);
    wire_put_span(out, buf_span(&cursor));
    buf_add(out, buf_span(&batch));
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
    json_t *answer = strcmp(json_get_text(question, "ask"), "entries") == 0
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

bool service_start(service *s, uint64_t member_id, error *err)
{
    return nats_listen(s->nats, nats_subject(s->nats, "ask", (int64_t)member_id), on_request, s, err);
}

json_t *service_ask(caller *c, nats *n, uint64_t member_id, const json_t *question, span extra, buf *rest,
                    error *err)
{
    buf request = {0}, reply = {0};
    json_write_with_bytes(question, extra, &request);
    bool ok = nats_call(c, nats_subject(n, "ask", (int64_t)member_id), buf_span(&request), &reply, err);
    wire in = {buf_span(&reply), false};
    json_t *answer = ok ? json_read(wire_get_span(&in)) : NULL;
    buf_set(rest, in.rest);
    buf_free(&request);
    buf_free(&reply);
    return answer;
}
