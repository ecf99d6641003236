#include "base/log.h"
#include "cli/command.h"
#include "crawler/remote.h"

static int run(invocation *call)
{
    error err;
    if (!call->common.nats.urls) {
        error_set(&err, "this is for a cluster, so give --cluster");
        return fail_usage(call, &err);
    }
    remote *r = remote_open(&call->common.nats, false, &err);
    bool ok = r && remote_forget(r, call->arguments[0], &err);
    remote_close(r);
    if (!ok)
        return fail_work(&err);
    say("the cluster will fetch that node's pages again, now or when it next runs");
    return EXIT_SUCCESS;
}

const command FORGET_COMMAND = {"forget",
                                "NODE",
                                1,
                                1,
                                "Queue again the pages of a cluster's node whose folder is lost",
                                "A node that has only stopped needs nothing: the others take over its hosts, "
                                "and its pages stay in its folder.",
                                "tiptoe forget b --cluster nats://10.0.0.1:4222",
                                .takes_cluster = true,
                                .run = run};
