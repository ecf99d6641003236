#include "control/client.h"

#include "control/execute.h"
#include "control/socket.h"

#include <errno.h>
#include <unistd.h>

#define BUSY_PATIENCE (30 * SECOND)

struct folder_client {
    const char *folder;
    client_mode mode;
    store *store; /* These are NULL while a running crawl takes the orders. */
    frontier *frontier;
    executor executor;
};

folder_client *client_open(const char *folder, client_mode mode)
{
    folder_client *c = mem_zeroed(sizeof *c);
    *c = (folder_client){folder, mode};
    return c;
}

/* False on a failure; not if another process has the store. */
static bool try_to_open(folder_client *c, error *err)
{
    if (store_is_busy(c->folder))
        return true;
    if (c->mode == CLIENT_RUNNING)
        return FAIL(err, "the crawl has just stopped. Try again");
    c->store = store_open(c->folder, c->mode == CLIENT_CREATE ? STORE_CREATE : STORE_WRITE, err);
    if (c->store && (c->frontier = frontier_open(c->store, NULL, moment_now(), err)))
        c->executor.replica = replica_new(c->frontier);
    return c->frontier || (!c->store && store_is_busy(c->folder));
}

/* The crawl may start or end at any moment, so both ways are tried until one works. Every order can be
 * repeated. */
bool client_send(folder_client *c, order o, order_result *result, error *err)
{
    for (usec deadline = clock_steady() + BUSY_PATIENCE; !c->frontier;) {
        order_call call = {&o, *result};
        if (!try_to_open(c, err))
            return false;
        if (!c->frontier && control_call(c->folder, &call)) {
            *result = call.result;
            *err = call.refusal;
            if (call.is_refused || !(o.progress = result->next).after)
                return !call.is_refused;
            deadline = clock_steady() + BUSY_PATIENCE;
        } else if (!c->frontier && errno == EACCES) {
            return FAIL(err, "only the user who runs the crawl in %s can control it", c->folder);
        } else if (!c->frontier && (usleep(50000), clock_steady() > deadline)) {
            return FAIL(err, "another tiptoe is busy writing to %s, and takes no orders yet. Try again later",
                        c->folder);
        }
    }
    /* It would wait in the outbox, while the user takes it for done. */
    if (replica_membership(c->executor.replica)->cluster_id &&
        !(ORDER_TABLE[o.kind].traits & ORDER_FOR_ONE_NODE))
        return FAIL(err,
                    "%s is a node of a cluster and is not running, so the other nodes would not hear of "
                    "this. Give --cluster",
                    c->folder);
    return execute_whole(&c->executor, o, result, err);
}

bool client_finish(folder_client *c, bool ok, error *err)
{
    while (ok && c->frontier && frontier_step(c->frontier) != NEVER)
        ok = replica_commit_if_heavy(c->executor.replica, err);
    ok = ok && (!c->frontier || replica_commit(c->executor.replica, err));
    frontier_close(c->frontier);
    replica_free(c->executor.replica);
    store_close(c->store);
    free(c);
    return ok;
}
