/* frontier/tally.h: works the counters out again from the records, for an audit and for a repair. */
#pragma once

#include "storage/hosts.h"
#include "storage/state.h"

/* Counts one host's URLs into *totals, and replaces the counts in *record. */
void tally_host(txn *t, host_id id, host_record *record, url_totals *totals);
/* Counts the skips, which have no host record. */
void tally_skips(txn *t, url_totals *totals);
