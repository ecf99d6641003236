/* cluster/outbox.h: records on their way to the journal. They are stored with the change that they tell of,
 * in numbered rows, and a row is entries: a slot, a timing and a record. No network. */
#pragma once

#include "base/slots.h"
#include "storage/txn.h"

/* These numbers are stored. */
typedef enum {
    ENTRY_EARLY, /* It must be in the journal before the row's other entries are. */
    ENTRY_USUAL,
    ENTRY_ONCE,  /* Early too, but never sent again once it has been acknowledged. */
    ENTRY_PURGE, /* A snapshot is whole. The record is the number up to which the slot may be purged. */
} entry_timing;

void outbox_entry_put(buf *row, unsigned slot, entry_timing timing, span record);
span outbox_entry_get(wire *row, unsigned *slot, entry_timing *timing);

/* For each part of the journal, its records behind their lengths. */
typedef struct {
    buf early[JOURNAL_PARTS], usual[JOURNAL_PARTS];
    uint64_t purges[JOURNAL_PARTS], last_row;
} outgoing;

/* Takes rows after `sent`. Those up to `resent_up_to` have been acknowledged once before. */
void outbox_gather(txn *t, uint64_t sent, uint64_t resent_up_to, outgoing *out);
