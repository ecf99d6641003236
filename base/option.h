/* base/option.h: one row for each option, from which come its parsing, its bounds and its help.
 *
 * Values travel as a JSON object of name to text (or to a list of texts), just as the user gave
 * them. That object is what gets stored, merged and sent; options_read turns it into a struct. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef enum {
    OPTION_FLAG,     /* bool */
    OPTION_COUNT,    /* int64_t; "none" is UNLIMITED */
    OPTION_DURATION, /* usec; "none" is UNLIMITED */
    OPTION_SIZE,     /* int64_t bytes; "none" is UNLIMITED */
    OPTION_TIME,     /* usec since 1970: a date, or a duration before now */
    OPTION_TEXT,     /* const char * */
    OPTION_CHOICE,   /* int: the index among the words of `value`, which "|" parts */
    OPTION_LIST,     /* const json_t *: an array of texts, or NULL. It may be repeated */
} option_type;

#define UNLIMITED NEVER

typedef struct {
    const char *name;
    option_type type;
    size_t offset;
    const char *value;    /* What help calls the value. */
    const char *fallback; /* The default, as a user would write it. NULL leaves the field zero. */
    const char *help;
    int64_t least, most; /* A `most` of 0 means no bound. */
    unsigned tags;       /* The table's owner gives these meaning. */
    const char *heading; /* In help, of the group that begins with this row. */
} option;

typedef struct {
    const option *rows;
    size_t count;
} option_table;

const option *option_find(option_table table, span name);
/* Among the names that have been offered so far, keeps in *best the one nearest to a misspelt word. */
void option_offer_nearest(span word, const char *name, const char **best);

/* Adds one value, as given on a command line or in a file. */
void option_give(const option *row, json_t *given, span text);

/* Fills the struct from the given values and the defaults. Texts are borrowed from `given`. */
bool options_read(option_table table, const json_t *given, void *target, error *err);

/* A new object, with those of the values that the table has rows for. */
json_t *options_pick(option_table table, const json_t *given);

bool parse_duration(span text, usec *out); /* 1.5, 200ms, 90s, 10m, 2h, 7d */

/* Loops over the texts of an OPTION_LIST. */
#define EACH_TEXT(list, text)                                                                                \
    for (size_t text##_at = 0; ((text) = json_string_value(json_array_get((list), text##_at))); text##_at++)
