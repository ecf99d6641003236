#include "cli/target.h"

#include "crawler/control.h"
#include "crawler/seeds.h"
#include "monitor/answer.h"

json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err)
{
    store *s = store_open(call->folder, STORE_READ, err);
    json_t *answer = s ? monitor_answer(s, question, body, err) : NULL;
    store_close(s);
    json_decref(question);
    return answer;
}

static json_t *totals_if(bool ok, json_t *totals)
{
    if (!ok)
        json_decref(totals);
    return ok ? totals : NULL;
}

json_t *target_order(const invocation *call, json_t *order, error *err)
{
    json_t *totals = json_object();
    control *c = control_open(call->folder, false);
    bool ok = control_finish(c, control_send(c, order, SPAN(""), totals, err), err);
    json_decref(order);
    return totals_if(ok, totals);
}

json_t *target_add_seeds(const invocation *call, error *err)
{
    seed_pile *pile = seed_pile_read(call->arguments, call->count, call->folder, err);
    if (!pile)
        return NULL;
    json_t *totals = json_object(), *set = json_pack("{sssO}", "do", "configure", "settings", call->settings),
           *add = json_pack("{ss}", "do", "add");
    control *c = control_open(call->folder, true);
    buf batch = {0};
    bool ok = !json_object_size(call->settings) || control_send(c, set, SPAN(""), totals, err);
    while (ok && (ok = seed_pile_next(pile, &batch, err)) && batch.len)
        ok = control_send(c, add, buf_span(&batch), totals, err);
    ok = control_finish(c, ok, err);
    buf_free(&batch);
    json_decref(set);
    json_decref(add);
    seed_pile_free(pile);
    return totals_if(ok, totals);
}

source *target_source(const invocation *call, const selection *which, error *err)
{
    return source_of_folders(call->common.folders, which, err);
}
