/* storage/tally.h: works the counters out again from the records, for an audit and for a repair. */
#pragma once

#include "storage/hosts.h"
#include "storage/state.h"

/* Counts one host's URLs into *totals, and replaces the counts in *record. */
void tally_host(txn *t, host_id id, host_record *record, url_totals *totals);
/* Counts the skips and the piles, which have no host record; into the slots too, unless that is NULL. */
void tally_rest(txn *t, url_totals *totals, slot_counts *slots);
