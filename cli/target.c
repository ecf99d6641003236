#include "cli/target.h"

#include "crawler/control.h"
#include "crawler/remote.h"
#include "crawler/seeds.h"
#include "monitor/answer.h"
#include "settings/values.h"

json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err)
{
    remote *r = call->common.nats.urls ? remote_open(&call->common.nats, false, err) : NULL;
    store *s = call->common.nats.urls ? NULL : store_open(call->folder, STORE_READ, err);
    json_t *answer = r   ? remote_ask(r, question, body, err)
                     : s ? monitor_answer(s, question, body, err)
                         : NULL;
    remote_close(r);
    store_close(s);
    json_decref(question);
    return answer;
}

json_t *target_folder_totals(const invocation *call)
{
    invocation here = *call;
    here.common.nats.urls = NULL;
    return target_ask(&here, json_pack("{ss}", "ask", "totals"), NULL, &(error){""});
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
    bool ok;
    if (call->common.nats.urls) {
        remote *r = remote_open(&call->common.nats, false, err);
        ok = r && remote_order(r, order, err);
        remote_close(r);
    } else {
        control *c = control_open(call->folder, CONTROL_EXISTING);
        ok = control_finish(c, control_send(c, order, SPAN(""), totals, err), err);
    }
    json_decref(order);
    return totals_if(ok, totals);
}

/* NULL if there is nothing to pass on. */
static json_t *order_to_configure(const invocation *call)
{
    json_t *values = (call->common.nats.urls ? settings_to_share : settings_to_store)(call->settings);
    json_t *order =
        json_object_size(values) ? json_pack("{sssO}", "do", "configure", "settings", values) : NULL;
    json_decref(values);
    return order;
}

bool target_configure(const invocation *call, error *err)
{
    json_t *order = order_to_configure(call), *totals = order ? target_order(call, order, err) : NULL;
    json_decref(totals);
    return !order || totals;
}

static bool add_to_cluster(const invocation *call, seed_list *list, error *err)
{
    json_t *set = order_to_configure(call);
    remote *r = remote_open(&call->common.nats, true, err);
    bool ok = r && (!set || remote_order(r, set, err)) && remote_add(r, list, err);
    remote_close(r);
    json_decref(set);
    return ok;
}

static bool add_to_folder(const invocation *call, seed_list *list, json_t *totals, error *err)
{
    json_t *set = order_to_configure(call), *add = json_pack("{ss}", "do", "add");
    control *c = control_open(call->folder, CONTROL_CREATE);
    buf batch = {0};
    bool ok = !set || control_send(c, set, SPAN(""), totals, err);
    while (ok && (ok = seed_list_next(list, &batch, err)) && batch.len)
        ok = control_send(c, add, buf_span(&batch), totals, err);
    ok = control_finish(c, ok, err);
    buf_free(&batch);
    json_decref(set);
    json_decref(add);
    return ok;
}

json_t *target_add_seeds(const invocation *call, error *err)
{
    json_t *totals = json_object();
    seed_list *list = seed_list_read(call->arguments, call->count, call->folder, err);
    bool ok = list && (call->common.nats.urls ? add_to_cluster(call, list, err)
                                              : add_to_folder(call, list, totals, err));
    seed_list_free(list);
    return totals_if(ok, totals);
}

source *target_source(const invocation *call, const selection *which, error *err)
{
    if (!call->common.nats.urls)
        return source_of_folders(call->common.folders, which, err);
    remote *r = remote_open(&call->common.nats, false, err);
    return r ? remote_source(r, which, err) : NULL;
}
