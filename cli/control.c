/* The commands that are one short order each: pause, resume, stop, block, unblock, set and forget. */
#include "cli/help.h"
#include "cli/target.h"
#include "settings/settings.h"

typedef struct {
    const json_t *patterns;
    const char *host;
} control_options;

static const option pattern_rows[] = {{"match", OPTION_LIST, offsetof(control_options, patterns), "REGEX",
                                       NULL, "URLs that match, on any host"}};
static const option host_rows[] = {{"host", OPTION_TEXT, offsetof(control_options, host), "HOST", NULL,
                                    "For this host alone: delay or max-pages"}};
static const option_table PATTERN_TABLE = {pattern_rows, 1}, HOST_TABLE = {host_rows, 1};

static int give_for_hosts(invocation *call)
{
    json_t *hosts = json_array();
    for (size_t i = 0; i < call->count; i++)
        json_array_append_new(hosts, json_text(span_of(call->arguments[i])));
    return give_order(call,
                      (order){order_by_name(call->command->name), .hosts = hosts,
                              .patterns = json_object_get(call->given, "match")},
                      hosts);
}

static int forget(invocation *call)
{
    if (!call->common.nats.urls)
        return fail_usage(call, &(error){"this is for a cluster, so give --cluster"});
    return give_order(call, (order){ORDER_FORGET, .node = call->arguments[0]}, NULL);
}

static int set(invocation *call)
{
    error err;
    json_t *values = json_object();
    for (size_t i = 0; i < call->count; i++) {
        span value = span_of(call->arguments[i]);
        bool is_joined = span_has(value, '=');
        char *name = span_copy(span_cut(&value, '='));
        if (is_joined || ++i < call->count)
            json_put(values, name, json_text(is_joined ? value : span_of(call->arguments[i])));
        else
            error_set(&err, "%s needs a value, as in: tiptoe set delay 5", name);
        free(name);
        if (i == call->count) {
            json_decref(values);
            return fail_usage(call, &err);
        }
    }
    return give_order(call, (order){ORDER_SET, .values = values, .host = json_get_text(call->given, "host")},
                      values);
}

static void list_live_settings(buf *out)
{
    buf_add_text(out, "\nNames (tiptoe crawl --help describes them):\n ");
    size_t column = 0;
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++)
        if ((row->tags & SETTING_LIVE) && !(row->tags & SETTING_HIDDEN))
            buf_printf(out, "%s %s", ++column % 8 ? "" : "\n ", row->name);
    buf_add_char(out, '\n');
}

#define STORED                                                                                               \
    "It is stored, and works whether or not the crawl is running. A cluster's stopped node needs --cluster."

const command PAUSE_COMMAND = {"pause",
                               "[HOSTS...]",
                               0,
                               ANY_NUMBER,
                               "Send no more requests, to some hosts or to any",
                               "Their URLs stay queued. " STORED,
                               "tiptoe pause\ntiptoe pause example.com '*.example.org'",
                               .takes_cluster = true,
                               .run = give_for_hosts};
const command RESUME_COMMAND = {"resume",
                                "[HOSTS...]",
                                0,
                                ANY_NUMBER,
                                "End a pause",
                                STORED " To start a stopped crawl, use tiptoe crawl.",
                                "tiptoe resume\ntiptoe resume example.com",
                                .takes_cluster = true,
                                .run = give_for_hosts};
const command STOP_COMMAND = {"stop",
                              "",
                              0,
                              0,
                              "Have the running crawl store what is in flight, and exit",
                              NULL,
                              "tiptoe stop",
                              .takes_cluster = true,
                              .run = give_for_hosts};
const command BLOCK_COMMAND = {
    "block",
    "[HOSTS...]",
    0,
    ANY_NUMBER,
    "Skip a host, or the URLs that match a pattern, from now on",
    STORED,
    "tiptoe block example.com\ntiptoe block '*.example.com'\ntiptoe block --match '/search\\?'",
    {&PATTERN_TABLE},
    .is_order = true,
    .takes_cluster = true,
    .run = give_for_hosts};
const command UNBLOCK_COMMAND = {"unblock",
                                 "[HOSTS...]",
                                 0,
                                 ANY_NUMBER,
                                 "Undo a block",
                                 STORED " tiptoe config lists the blocks.",
                                 "tiptoe unblock example.com\ntiptoe unblock --match '/search\\?'",
                                 {&PATTERN_TABLE},
                                 .is_order = true,
                                 .takes_cluster = true,
                                 .run = give_for_hosts};
const command SET_COMMAND = {
    "set",
    "NAME VALUE...",
    1,
    ANY_NUMBER,
    "Change a delay, a budget or a bandwidth cap",
    STORED " The value \"default\" takes a setting away.",
    "tiptoe set delay 5\ntiptoe set delay 30 --host example.com\ntiptoe set max-pages 100000 bandwidth 2M",
    {&HOST_TABLE},
    .is_order = true,
    .takes_cluster = true,
    .more_help = list_live_settings,
    .run = set};

const command FORGET_COMMAND = {"forget",
                                "NODE",
                                1,
                                1,
                                "Queue again the pages of a cluster's node whose folder is lost",
                                "A node that has only stopped needs nothing: the others take over its hosts, "
                                "and its pages stay in its folder.",
                                "tiptoe forget b --cluster nats://10.0.0.1:4222",
                                .takes_cluster = true,
                                .run = forget};
