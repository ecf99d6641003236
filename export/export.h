/* export/export.h: from what the user asked for to a finished export. */
#pragma once

#include "export/plan.h"

/* False on wrong usage. End it with export_plan_free either way. `is_merged`: it reads several stores. */
bool export_plan_make(export_plan *plan, const json_t *given, bool is_merged, error *err);
/* The same for --output, on the machine that will write it. */
bool export_check_output(const export_plan *plan, error *err);
void export_plan_free(export_plan *plan);

bool export_run(export_plan *plan, source *from, export_counts *counts, error *err);
