#include "base/log.h"
#include "cli/command.h"
#include "notify/deliver.h"

static bool try_channel(const channel_config *channel)
{
    error err;
    char id[40];
    snprintf(id, sizeof id, "test-%llx", (unsigned long long)random_number());
    json_t *alerts = json_pack("[o]", alert_make(id, "test", "This is a test of the channel {{rule}}",
                                                 json_pack("{ss}", "rule", channel->name)));
    bool ok = deliver(channel, alerts, true, NULL, &err) == DELIVERED;
    say("%s: %s", channel->name, ok ? "sent" : err.text);
    json_decref(alerts);
    return ok;
}

static int run(invocation *call)
{
    error err;
    alert_config config;
    const char *wanted = call->count > 1 ? call->arguments[1] : NULL;
    bool ok = alert_config_read(&config, call->given, &err) &&
              (strcmp(call->arguments[0], "test") == 0 || FAIL(&err, "the only action is \"test\""));
    int tried = 0, failed = 0;
    BUF_EACH (config.channels, const channel_config, channel) {
        if (ok && (!wanted || strcmp(wanted, channel->name) == 0)) {
            tried++;
            failed += !try_channel(channel);
        }
    }
    alert_config_free(&config);
    if (ok && !tried)
        error_set(&err, "there is no [channel %s] in the file that --config names", wanted ? wanted : "NAME");
    return !tried ? fail_usage(call, &err) : failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const command ALERT_COMMAND = {
    "alert",
    "test [CHANNEL]",
    1,
    2,
    "Send a test message to the channels of a settings file",
    NULL,
    "tiptoe alert test --config watch.ini\ntiptoe alert test mail --config watch.ini",
    .run = run};
