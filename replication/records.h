/* replication/records.h: the records of the journal: the frontier's events, and orders. docs/protocol.md
 * lists them. A field that a later release adds goes at a record's end. */
#pragma once

#include "base/json.h"
#include "frontier/event.h"

/* `author` is the run that has an offer in its own store already, or 0. Discoveries must name no number of a
 * log. */
void record_of_event(const frontier_event *e, uint64_t author, buf *out);
void record_of_order(const json_t *order, buf *out);

/* Each is for a record of that kind, and otherwise gives false or NULL. The event borrows from the record. */
bool record_read_event(span record, unsigned slot, frontier_event *out, uint64_t *author);
json_t *record_read_order(span record);
