#include "replication/membership.h"

#include "storage/state.h"

#define NUMBERS(X) X(cluster_id) X(folder_id) X(acknowledged) X(bookmark) X(bookmark_time) X(last_row)

void membership_get(txn *t, membership *out)
{
    wire in = {0};
    *out = (membership){.own = own_slots_get(t)};
    if (!txn_get(t, TABLE_META, SPAN("membership"), &in.rest))
        return;
#define GET_NUMBER(field) out->field = wire_get(&in);
    NUMBERS(GET_NUMBER)
    span_store(wire_get_span(&in), out->node, sizeof out->node);
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        out->cursors[slot] = wire_get(&in);
        out->unsnapped[slot] = wire_get(&in);
    }
    if (in.bad)
        txn_mark_damaged(t);
    txn_get(t, TABLE_META, SPAN("crawl"), &in.rest);
    span_store(in.rest, out->crawl, sizeof out->crawl);
}

void membership_put(txn *t, const membership *m)
{
    buf out = {0};
#define PUT_NUMBER(field) wire_put(&out, m->field);
    NUMBERS(PUT_NUMBER)
    wire_put_span(&out, span_of(m->node));
    for (unsigned slot = 0; slot < JOURNAL_PARTS; slot++) {
        wire_put(&out, m->cursors[slot]);
        wire_put(&out, m->unsnapped[slot]);
    }
    txn_put(t, TABLE_META, SPAN("membership"), buf_span(&out));
    txn_put(t, TABLE_META, SPAN("crawl"), span_of(m->crawl));
    own_slots_put(t, &m->own);
    buf_free(&out);
}
