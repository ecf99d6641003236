#include "cli/command.h"

#include "base/log.h"
#include "export/output.h"
#include "settings/settings.h"

#define AT(field) offsetof(common_options, field)

static const option common[] = {
    {"dir", OPTION_LIST, AT(folders), "FOLDER", NULL, "The crawl's folder (default: ./tiptoe-crawl)",
     .heading = "Other options"},
    {"config", OPTION_TEXT, AT(config), "FILE", NULL,
     "Take options from this INI file; the command line wins"},
    {"help", OPTION_FLAG, AT(help), NULL, NULL, "Show this"},
};

static const option cluster[] = {
    {"cluster", OPTION_TEXT, AT(nats.urls), "URLS", NULL,
     "The NATS servers of a crawl on many machines, as in nats://a:4222,nats://b:4222", .heading = "Cluster"},
    {"name", OPTION_TEXT, AT(nats.name), "CRAWL", "crawl", "The crawl's name on those servers"},
    {"nats-credentials", OPTION_TEXT, AT(nats.credentials), "FILE", NULL,
     "A .creds file. A password or a token goes in the URL"},
    {"nats-ca", OPTION_TEXT, AT(nats.ca), "FILE", NULL, "The certificates to trust for tls:// servers"},
    {"nats-cert", OPTION_TEXT, AT(nats.certificate), "FILE", NULL,
     "This client's certificate, where the servers want one"},
    {"nats-key", OPTION_TEXT, AT(nats.key), "FILE", NULL, "Its key"},
};

static const option json_rows[] = {{"json", OPTION_FLAG, 0, NULL, NULL, "As JSON"}};

const option_table JSON_TABLE = {json_rows, 1}, COMMON_TABLE = {common, COUNT_OF(common)},
                   CLUSTER_TABLE = {cluster, COUNT_OF(cluster)};

void command_tables(const command *c, void (*each)(void *context, const option_table *table), void *context)
{
    if (c->takes_settings)
        each(context, &SETTINGS_TABLE);
    for (size_t i = 0; i < MOST_TABLES && c->tables[i]; i++)
        each(context, c->tables[i]);
    if (c->takes_cluster)
        each(context, &CLUSTER_TABLE);
    each(context, &COMMON_TABLE);
}

int fail_usage(const invocation *call, const error *err)
{
    if (strstr(err->text, "--help"))
        say("%s", err->text);
    else
        say("%s%s See tiptoe %s --help", err->text, span_ends(span_of(err->text), "?") ? "" : ".",
            call->command->name);
    return EXIT_USAGE;
}

int fail_work(const error *err)
{
    say("%s", err->text);
    return EXIT_FAILURE;
}

bool read_own_options(const invocation *call, void *target, error *err)
{
    return options_read(*call->command->tables[0], call->given, target, err);
}

int print_and_free(buf *text)
{
    error err;
    bool ok = output_to_stdout(buf_span(text), &err);
    buf_free(text);
    return ok ? EXIT_SUCCESS : fail_work(&err);
}

int print_json(json_t *value, bool as_json, void (*as_text)(const json_t *, buf *))
{
    buf text = {0};
    if (as_json) {
        json_write_ascii(value, &text);
        buf_add_char(&text, '\n');
    } else {
        as_text(value, &text);
    }
    json_decref(value);
    return print_and_free(&text);
}
