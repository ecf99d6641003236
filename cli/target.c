#include "cli/target.h"

#include "base/log.h"
#include "control/client.h"
#include "control/outcome.h"
#include "control/reconfigure.h"
#include "control/remote.h"
#include "control/remote_answers.h"
#include "control/seeds.h"
#include "monitor/answer.h"
#include "settings/values.h"

json_t *target_ask(const invocation *call, json_t *question, buf *body, error *err)
{
    store *s = call->common.nats.urls ? NULL : store_open(call->folder, STORE_READ, err);
    json_t *answer = call->common.nats.urls ? cluster_answer(&call->common.nats, question, body, err)
                     : s                    ? monitor_answer(s, question, body, err)
                                            : NULL;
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

typedef struct {
    remote *cluster;
    folder_client *folder;
} recipient;

static bool deliver(const recipient *to, const order *o, order_result *result, error *err)
{
    return to->cluster ? remote_order(to->cluster, o, err) : client_send(to->folder, *o, result, err);
}

static bool give(const invocation *call, const json_t *values, order o, seed_list *seeds,
                 order_result *result, error *err)
{
    const nats_address *cluster = &call->common.nats;
    recipient to = {cluster->urls ? remote_open(cluster, seeds, err) : NULL,
                    cluster->urls ? NULL
                                  : client_open(call->folder, seeds ? CLIENT_CREATE : CLIENT_EXISTING)};
    bool ok = (to.cluster || to.folder) &&
              (!json_object_size(values) ||
               deliver(&to, &(order){ORDER_CONFIGURE, .settings = values}, result, err)) &&
              (seeds || deliver(&to, &o, result, err));
    buf batch = {0};
    while (ok && seeds && (ok = seed_list_next(seeds, &batch, err)) && (o.seeds = buf_span(&batch)).len)
        ok = deliver(&to, &o, result, err);
    buf_free(&batch);
    remote_close(to.cluster);
    return to.folder ? client_finish(to.folder, ok, err) : ok;
}

bool target_order(const invocation *call, const order *o, order_result *result, error *err)
{
    return give(call, NULL, *o, NULL, result, err);
}

bool target_configure_and_order(const invocation *call, order o, order_result *result, error *err)
{
    json_t *values = (call->common.nats.urls ? settings_to_share : settings_to_store)(call->settings);
    seed_list *seeds =
        o.kind == ORDER_ADD ? seed_list_read(call->arguments, call->count, call->folder, err) : NULL;
    bool ok = (seeds || o.kind != ORDER_ADD) && give(call, values, o, seeds, result, err);
    seed_list_free(seeds);
    json_decref(values);
    return ok;
}

void say_outcome(const order *o, const order_result *result)
{
    buf text = {0};
    order_tell_outcome(o, result, &text);
    say("%s", buf_text(&text));
    buf_free(&text);
}

int give_order(const invocation *call, order o, json_t *owned)
{
    error err;
    order_result result = {0};
    int code = !order_check(&o, &err)                   ? fail_usage(call, &err)
               : !target_order(call, &o, &result, &err) ? fail_work(&err)
                                                        : EXIT_SUCCESS;
    if (!code)
        say_outcome(&o, &result);
    json_decref(owned);
    return code;
}
