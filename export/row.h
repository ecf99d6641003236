/* export/row.h: an entry with its body decoded and parsed, as far as the export needs; and the fields
 * that can be made from it. */
#pragma once

#include "export/entry.h"
#include "export/near.h"
#include "extract/extraction.h"

typedef struct {
    entry entry;
    document document;
    facts facts;
    extraction extraction;
    unsigned wishes; /* A bit for each. */
    signature signature;
    buf body, original, near_original;
    bool is_dropped;

    /* What a format makes of it on any thread, for that format to write in order. */
    buf output, note;
} row;

void row_free(row *r);

typedef struct {
    const char *name;
    unsigned needs;
    json_t *(*get)(const row *r);
    const char *help;
} field;

#define MOST_FIELDS 48

typedef struct {
    const field *items[MOST_FIELDS];
    size_t count;
    unsigned needs;
} field_list;

extern const field FIELDS[];
extern const size_t FIELD_COUNT;

/* Adds the fields that a list with commas names. */
bool fields_add(field_list *list, span names, error *err);
