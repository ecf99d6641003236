/* export/query.h: what the user asks an export for, and the table of options that gives it. */
#pragma once

#include "base/option.h"
#include "base/pattern.h"
#include "storage/fetches.h"

typedef enum { USE_ANY, USE_SEARCH, USE_AI_INPUT, USE_AI_TRAIN } purpose;
typedef enum { NEAR_KEEP, NEAR_MARK, NEAR_DROP } near_policy;

typedef struct {
    json_t *given;

    const char *format, *output, *fields;
    bool all, all_versions, follow, until_done, main_content, no_links;
    int64_t since;
    int purpose, near_duplicates;
    int64_t split_size, limit, threads, memory, chunk_size;
    const json_t *selects, *keeps, *drops, *languages, *contains;

    const json_t *hosts, *matches, *statuses, *types;
    usec after, before;

    /* Worked out from the above. */
    pattern_set patterns;
    json_t *sites, *picks;
    bool is_feed;
    buf words;     /* Of --contains, folded. */
    change change; /* For a list of events: only this kind, unless it is CHANGE_NONE. */
} query;

/* Those that choose URLs, which other commands take too; and the rest. */
extern const option_table FILTER_TABLE, EXPORT_TABLE;

query *query_new(const json_t *given, error *err); /* NULL on a wrong value. */
void query_free(query *q);                         /* Accepts NULL. */

bool query_takes_site(const query *q, span site);
bool query_takes_url(const query *q, span url_text);
bool query_takes_fetch(const query *q, const fetch_record *r);
bool query_takes_language(const query *q, span languages); /* One of a list is enough. */
bool query_takes_text(const query *q, span title, span text);
/* Whether the text that it exports is less than the whole page's. */
bool query_narrows_text(const query *q);
/* Whether a page must be read before it is known to be taken. */
bool query_judges_content(const query *q);
