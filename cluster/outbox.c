#include "cluster/outbox.h"

#define BYTES_A_SENDING (4 * MIB)

void outbox_entry_put(buf *row, unsigned slot, entry_timing timing, span record)
{
    wire_put(row, slot * 4U + timing);
    wire_put_span(row, record);
}

span outbox_entry_get(wire *row, unsigned *slot, entry_timing *timing)
{
    uint64_t head = wire_get(row);
    *slot = (unsigned)(head / 4 % JOURNAL_PARTS);
    *timing = (entry_timing)(head % 4);
    return wire_get_span(row);
}

void outbox_gather(txn *t, uint64_t sent, uint64_t resent_up_to, outgoing *out)
{
    size_t bytes = 0;
    out->last_row = sent;
    for (scan rows = scan_after_number(TABLE_OUTBOX, sent); bytes < BYTES_A_SENDING && scan_next(t, &rows);
         bytes += rows.value.len) {
        out->last_row = wire_fixed_at(scan_key(&rows), 0, 8);
        bool is_repeat = out->last_row <= resent_up_to;
        for (wire in = {rows.value, false}; wire_more(&in);) {
            unsigned slot;
            entry_timing timing;
            span record = outbox_entry_get(&in, &slot, &timing);
            if (timing == ENTRY_PURGE && !is_repeat)
                out->purges[slot] = wire_get(&(wire){record, false});
            else if (timing != ENTRY_PURGE && !(timing == ENTRY_ONCE && is_repeat))
                wire_put_span(timing == ENTRY_USUAL ? &out->usual[slot] : &out->early[slot], record);
        }
    }
}
