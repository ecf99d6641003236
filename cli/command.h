/* cli/command.h: what a command is, and what it is given. Each command is one file and one row in main.c. */
#pragma once

#include "base/option.h"
#include "cluster/server.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    const json_t *folders;
    const char *config;
    nats_address nats;
    bool help;
} common_options;

typedef struct command command;

typedef struct {
    const command *command;
    json_t *given;    /* The values of all options but the crawl's settings. */
    json_t *settings; /* Those, as they were given now. */
    common_options common;
    const char *folder; /* The first --dir. */
    bool names_folder;  /* The user has given one. */
    char **arguments;
    size_t count;
} invocation;

#define MOST_TABLES 3
#define ANY_NUMBER SIZE_MAX

struct command {
    const char *name, *arguments;
    size_t least, most; /* Arguments. */
    const char *summary, *details, *examples;
    const option_table *tables[MOST_TABLES];
    bool takes_settings, takes_cluster, takes_many_folders;
    bool is_order; /* Its own options name what it acts on, so a settings file must not add to them. */
    const char *most_used; /* Options that help lists first. */
    void (*more_help)(buf *out);
    int (*run)(invocation *call);
};

/* The last has only --json, and fills a bool. */
extern const option_table COMMON_TABLE, CLUSTER_TABLE, JSON_TABLE;
extern const command *const COMMANDS[];
extern const size_t COMMAND_COUNT;

/* Each says what is wrong, and gives the exit code. */
int fail_usage(const invocation *call, const error *err);
int fail_work(const error *err);

/* Fills a command's own struct of options. */
bool read_own_options(const invocation *call, void *target, error *err);
/* Prints the text, frees it, and gives the exit code. */
int print_and_free(buf *text);
/* The same for JSON: as it is, or as text for a person. */
int print_json(json_t *value, bool as_json, void (*as_text)(const json_t *, buf *));

/* Calls `each` for every table that the command takes. */
void command_tables(const command *c, void (*each)(void *context, const option_table *table), void *context);
