#include "control/joining.h"

#include "base/log.h"
#include "settings/values.h"

bool joining_obey(void *context, const json_t *json)
{
    joining *j = context;
    order o;
    order_result result = {0};
    error err;
    bool ok = order_from_json(json, &o, &err);
    /* An old "stop" was meant for an earlier run, and an old "recrawl" for the nodes of that time. */
    if (ok && !node_is_caught_up(j->node) &&
        (o.kind == ORDER_STOP || (j->is_newcomer && !(ORDER_TABLE[o.kind].traits & ORDER_LASTS))))
        return true;
    j->has_settings = true;
    o.progress = j->progress;
    if (!ok || !execute_from_cluster(j->executor, &o, &result, &err))
        say("an order from the cluster is refused: %s", err.text);
    j->progress = result.next;
    return !j->progress.after;
}

/* A folder that was crawled alone takes the cluster's settings in place of its own, unless there are none
 * yet. Its blocks and its hosts' sections come along with its URLs either way. */
static bool catch_up_with_own_settings(joining *j, frontier *f, error *err)
{
    json_t *own = settings_to_share(frontier_settings(f)->given), *unset = settings_unsetting(own);
    bool ok = frontier_configure(f, unset, err) && node_catch_up(j->node, err) &&
              (j->has_settings || frontier_configure(f, own, err));
    if (ok && j->has_settings && json_object_size(unset))
        say("the cluster's settings take the place of this folder's own. tiptoe config shows them");
    json_decref(own);
    json_decref(unset);
    return ok;
}

bool joining_join(joining *j, const json_t *given, error *err)
{
    replica *r = j->executor->replica;
    frontier *f = replica_frontier(r);
    if (!node_connect(j->node, err))
        return false;
    j->progress = (order_progress){0};
    j->has_settings = replica_membership(r)->cursors[COMMON_SLOT];
    j->is_newcomer = !j->has_settings;
    bool brings_own = given && j->is_newcomer && json_object_size(frontier_settings(f)->given);
    if (!(brings_own ? catch_up_with_own_settings(j, f, err) : node_catch_up(j->node, err)))
        return false;
    j->is_newcomer = false;

    json_t *before = settings_to_share(frontier_settings(f)->given), *anew = json_deep_copy(given);
    bool ok =
        !given || (settings_place_credentials(anew, before, NULL, err) && frontier_configure(f, anew, err));
    json_t *after = settings_to_share(frontier_settings(f)->given);
    if (ok && (brings_own || !j->has_settings))
        share_settings(r, after);
    else if (ok && !json_equal(before, after))
        share_settings(r, anew);
    json_decref(before);
    json_decref(anew);
    json_decref(after);
    return ok;
}
