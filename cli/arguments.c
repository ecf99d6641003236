#include "cli/arguments.h"

#include "notify/rules.h"
#include "settings/file.h"
#include "settings/values.h"

#include <getopt.h>
#include <unistd.h>

#define FIRST_CODE 256

typedef struct {
    const option *row;
    bool is_setting, is_negated;
    char name[40];
} choice;

static void add_table(void *context, const option_table *rows)
{
    for (const option *row = rows->rows; row < rows->rows + rows->count; row++) {
        choice c = {row, rows == &SETTINGS_TABLE};
        if (c.is_setting && (row->tags & SETTING_HIDDEN))
            continue;
        span_store(span_of(row->name), c.name, sizeof c.name);
        BUF_PUSH((buf *)context, c);
        /* A flag that is stored needs a way to be turned off. */
        c.is_negated = true;
        snprintf(c.name, sizeof c.name, "no-%s", row->name);
        if (c.is_setting && row->type == OPTION_FLAG)
            BUF_PUSH((buf *)context, c);
    }
}

static const char *command_that_takes(span name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        buf choices = {0};
        bool takes = false;
        command_tables(COMMANDS[i], add_table, &choices);
        BUF_EACH (choices, const choice, c)
            takes |= span_is(name, c->name);
        buf_free(&choices);
        if (takes)
            return COMMANDS[i]->name;
    }
    return NULL;
}

static bool fail_unknown(const char *word, const buf *choices, error *err)
{
    span rest = span_of(word + strspn(word, "-")), name = span_cut(&rest, '=');
    if (span_is(span_of(word), "-o"))
        return fail_unknown("--output", choices, err);
    const char *nearest = NULL, *other = command_that_takes(name);
    BUF_EACH (*choices, const choice, c)
        option_offer_nearest(name, c->name, &nearest);
    if (other && !(nearest && span_is(name, nearest)))
        return FAIL(err, "--%.*s is an option of tiptoe %s, and not of this command", SPAN_ARG(name), other);
    return FAIL(err, "there is no option %.*s%s%s%s", (int)(span_end(name) - word), word,
                nearest ? ". Did you mean --" : "", nearest ? nearest : "", nearest ? "?" : "");
}

static bool read_words(int argc, char **argv, const buf *choices, invocation *call, error *err)
{
    buf known = {0};
    BUF_EACH (*choices, const choice, c) {
        struct option one = {c->name, c->row->type == OPTION_FLAG ? optional_argument : required_argument,
                             NULL, FIRST_CODE + (int)(c - BUF_ITEMS(*choices, choice))};
        BUF_PUSH(&known, one);
    }
    buf_add_zeros(&known, sizeof(struct option));
    bool ok = true;
    opterr = 0;
    for (int code, at = 1;
         ok && (code = getopt_long(argc, argv, "-:ho:", BUF_ITEMS(known, struct option), NULL)) != -1;
         at = optind) {
        const choice *c = NULL;
        BUF_EACH (*choices, const choice, each)
            if (code == FIRST_CODE + (each - BUF_ITEMS(*choices, choice)) ||
                (code == 'h' && span_is(SPAN("help"), each->name)) ||
                (code == 'o' && span_is(SPAN("output"), each->name)))
                c = each;
        /* An abbreviation would stop working when a new option shares it. */
        if (code == 1)
            call->arguments[call->count++] = optarg;
        else if (code == ':')
            ok = FAIL(err, "%s needs a value", argv[at]);
        else if (!c || (code >= FIRST_CODE && strcspn(argv[at] + 2, "=") != strlen(c->name)))
            ok = fail_unknown(argv[at], choices, err);
        else
            option_give(c->row, c->is_setting ? call->settings : call->given,
                        span_of(c->is_negated ? "no"
                                : optarg      ? optarg
                                              : "yes"));
    }
    while (ok && optind < argc)
        call->arguments[call->count++] = argv[optind++];
    buf_free(&known);
    return ok;
}

static void add_rows(void *context, const option_table *rows)
{
    if (rows != &SETTINGS_TABLE)
        buf_add(context, (span){(const char *)rows->rows, rows->count * sizeof *rows->rows});
}

/* A path is stored whole, so that a later run finds the file from any folder. */
static void anchor_paths(json_t *values, span folder)
{
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++) {
        const char *path = json_get_text(values, row->name);
        if ((row->tags & SETTING_PATH) && *path && *path != '/')
            json_put(values, row->name, json_sprintf("%.*s/%s", SPAN_ARG(folder), path));
    }
}

/* One file serves every command, so it may hold the options of any. */
static bool read_config(invocation *call, error *err)
{
    buf rows = {0};
    command_tables(call->command, add_rows, &rows);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        command_tables(COMMANDS[i], add_rows, &rows);
    json_t *settings_in_file = json_object(), *own = json_object();
    bool ok = settings_file_read(json_get_text(call->given, "config"), settings_in_file,
                                 (option_table){BUF_ITEMS(rows, option), BUF_COUNT(rows, option)},
                                 ALERT_SECTIONS, own, err);
    const option_table *typed = call->command->is_order ? call->command->tables[0] : NULL;
    for (size_t i = 0; typed && i < typed->count; i++)
        json_object_del(own, typed->rows[i].name);
    json_object_update_missing(call->given, own);
    json_t *merged = settings_merge(settings_in_file, call->settings);
    json_decref(call->settings);
    call->settings = merged;
    json_decref(settings_in_file);
    json_decref(own);
    buf_free(&rows);
    return ok;
}

static bool check_counts(const invocation *call, error *err)
{
    const command *c = call->command;
    if (call->count < c->least)
        return FAIL(err, "something is missing: tiptoe %s %s", c->name, c->arguments);
    if (call->count > c->most)
        return FAIL(err, "'%s' is one word too many%s", call->arguments[c->most],
                    c->most ? ""
                    : span_is_digits(span_after_last(span_of(call->arguments[0]), ':')) &&
                            strcmp(c->name, "serve") == 0
                        ? ": a port is given with --listen"
                        : ": a crawl's folder is named with --dir");
    return json_array_size(call->common.folders) <= 1 || c->takes_many_folders ||
           FAIL(err, "this command takes only one --dir");
}

bool arguments_parse(const command *c, int argc, char **argv, invocation *call, error *err)
{
    *call =
        (invocation){c, json_object(), json_object(), .arguments = mem_zeroed((size_t)argc * sizeof(char *))};
    buf choices = {0};
    command_tables(c, add_table, &choices);
    bool ok = read_words(argc, argv, &choices, call, err) &&
              (!json_object_get(call->given, "config") || read_config(call, err));
    buf_free(&choices);
    if (ok && json_object_get(call->given, "dir") && !json_array_size(json_object_get(call->given, "dir")))
        return FAIL(err, "--dir needs a folder");
    if (!(call->names_folder = json_object_get(call->given, "dir")))
        json_put(call->given, "dir", json_pack("[s]", "./tiptoe-crawl"));
    char *here = getcwd(NULL, 0);
    settings_part_headers(call->settings);
    anchor_paths(call->settings, span_of(here ? here : "."));
    free(here);
    ok = ok && options_read(COMMON_TABLE, call->given, &call->common, err) &&
         (!c->takes_cluster || options_read(CLUSTER_TABLE, call->given, &call->common, err));
    call->folder = json_string_value(json_array_get(call->common.folders, 0));
    return ok && (call->common.help || check_counts(call, err));
}

void invocation_free(invocation *call)
{
    json_decref(call->given);
    json_decref(call->settings);
    free(call->arguments);
}
