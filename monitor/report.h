/* monitor/report.h: what a site's owner would want to mend. */
#pragma once

#include "monitor/view.h"

typedef enum {
    REPORT_ALL,
    REPORT_UNFETCHED, /* Only what the log of fetches does not tell: unreached sites, and seeds. */
} report_part;

/* Each section is {count, items}, with at most `most` items: broken, redirects, duplicates, slow, large,
 * seeds. */
json_t *report_make(view *v, size_t most, report_part part);
/* Adds the sections of another. */
void report_add(json_t *report, const json_t *other, size_t most);
void print_report(const json_t *report, buf *out);
