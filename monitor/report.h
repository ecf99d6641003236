/* monitor/report.h: what a site's owner would want to mend. It reads every page. */
#pragma once

#include "export/source.h"
#include "monitor/view.h"

typedef struct {
    size_t most; /* Items in each section. */
    json_t *seeds_without_page;

    /* For a view that has only the records of a cluster's fetches; otherwise NULL. */
    const json_t *elsewhere; /* From targets_unfetched. */
    source *pages;
} report_plan;

/* An object of sections, each {count, items}. NULL on failure. */
json_t *report_make(view *v, const report_plan *plan, error *err);
