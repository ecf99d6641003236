/* monitor/report.h: what a site's owner would want to mend. */
#pragma once

#include "monitor/view.h"

/* Each section is {count, items}, with at most `most` items: broken, redirects, duplicates, slow, large,
 * seeds. */
json_t *report_make(view *v, size_t most);
void print_report(const json_t *report, buf *out);
