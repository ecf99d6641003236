/* export/row.h: an entry with its body decoded and parsed, as far as the export needs; and the fields
 * that can be made from it. */
#pragma once

#include "export/near.h"
#include "export/selection.h"
#include "extract/extraction.h"

typedef struct {
    entry entry;
    document document;
    facts facts;
    extraction extraction;
    unsigned wishes;  /* A bit for each. */
    bool objects;     /* To the export's purpose. */
    bool is_unwanted; /* For that, for its language, or for words that it lacks. */
    signature signature;
    buf body, rendered, original, near_original;
    bool is_dropped;
    struct large_body *large; /* For `write`, if the entry has a `large_length`. */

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

#define MOST_SELECTED 64
#define MOST_FIELDS (48 + MOST_SELECTED)
#define MOST_FIELD_NAME_BYTES 64

typedef struct {
    const field *items[MOST_FIELDS];
    size_t count;
    unsigned needs;
    field selected[MOST_SELECTED]; /* These have no `get`. */
    bool is_list[MOST_SELECTED];
    char names[MOST_SELECTED][MOST_FIELD_NAME_BYTES];
} field_list;

extern const field FIELDS[];
extern const size_t FIELD_COUNT;

/* Adds the fields that a list with commas names. */
bool fields_add(field_list *list, span names, error *err);
/* Adds one for each NAME=CSS. It takes the place of a usual field of that name. */
bool fields_add_selected(field_list *list, const json_t *selects, error *err);

/* Whether one of them can change with a page's markup alone, as a link's target or a selected attribute can.
 */
bool fields_show_markup(const field_list *list);
/* Whether all that they read from a page is the same in two of its versions. */
bool fields_have_same_content(const field_list *list, const row *a, const row *b);

json_t *field_value(const field_list *list, size_t index, const row *r);
json_t *row_as_object(const field_list *list, const row *r);
json_t *json_of_sha256(const sha256 *digest);
