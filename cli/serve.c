#include "cli/command.h"
#include "dashboard/dashboard.h"

#include <signal.h>

typedef struct {
    const char *listen, *token;
} serve_options;

static const option rows[] = {
    {"listen", OPTION_TEXT, offsetof(serve_options, listen), "[ADDR:]PORT", "127.0.0.1:8080",
     "Where to listen. Any address but loopback needs a token"},
    {"token", OPTION_TEXT, offsetof(serve_options, token), "TEXT", NULL,
     "What visitors must know (default: $TIPTOE_TOKEN)"},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static int run(invocation *call)
{
    error err;
    serve_options o = {0};
    dashboard_config config = {.folder = call->folder, .cluster = call->common.nats};
    if (!read_own_options(call, &o, &err) || !dashboard_configure(&config, o.listen, o.token, &err))
        return fail_usage(call, &err);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    dashboard *d = dashboard_start(&config, &err);
    if (!d)
        return fail_work(&err);
    int number = 0;
    sigwait(&stops, &number);
    dashboard_stop(d);
    return 128 + number;
}

const command SERVE_COMMAND = {
    "serve",
    "",
    0,
    0,
    "Serve the dashboard, its JSON API and /metrics",
    "It works on a crawl that is running or stopped. crawl --serve does the same within the crawler. With "
    "--cluster it asks the running nodes, and needs no folder.",
    "tiptoe serve\ntiptoe serve --listen 0.0.0.0:8080 --token \"$(openssl rand -hex 16)\"",
    {&OWN},
    .takes_cluster = true,
    .run = run};
