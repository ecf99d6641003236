/* export/plan.h: what an export is to write, and what came of it. */
#pragma once

#include "export/format.h"
#include "export/source.h"

typedef struct {
    query *query;
    const format *format;
    export_context context;
    selection selection;
} export_plan;

typedef struct {
    int64_t rows, damaged, objecting, near_duplicates, without_text;
} export_counts;
