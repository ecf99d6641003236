/* export/pipeline.h: takes batches through an export on every core, and keeps their order.
 *
 *   read (in order) -> decode and parse -> choose (in order) -> render -> write (in order)
 */
#pragma once

#include "export/plan.h"

/* *first is the source's first batch, already read. */
bool pipeline_run(export_plan *plan, source *from, buf *first, export_counts *counts, error *err);

/* The bytes themselves, or their compressed form in *room. Frames can follow each other in one file. */
span pack_bytes(coder *c, packing how, span bytes, buf *room);
