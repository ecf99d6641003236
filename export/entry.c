#include "export/entry.h"

void entry_encode(const entry *e, buf *batch)
{
    buf record = {0};
    fetch_record_encode(&e->record, &record);
    const span spans[] = {buf_span(&record), e->reason,  e->source, e->original, e->site_wishes,
                          e->token,          e->codings, e->stored, e->earlier,  e->rendered};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        wire_put_span(batch, spans[i]);
    wire_put(batch, e->cursor);
    wire_put(batch, e->large_length);
    wire_put(batch, (uint64_t)e->original_at);
    wire_put(batch, (unsigned)e->original_is_absent | (unsigned)e->as_served << 1 |
                        (unsigned)e->is_damaged << 2 | (unsigned)e->is_preview << 3 |
                        (unsigned)e->is_piled << 4 | (unsigned)e->is_withdrawn << 5 |
                        (unsigned)e->is_too_large << 6);
    buf_free(&record);
}

bool entry_decode(wire *batch, entry *out)
{
    span record;
    *out = (entry){0};
    span *spans[] = {&record,     &out->reason,  &out->source, &out->original, &out->site_wishes,
                     &out->token, &out->codings, &out->stored, &out->earlier,  &out->rendered};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        *spans[i] = wire_get_span(batch);
    out->cursor = wire_get(batch);
    out->large_length = wire_get(batch);
    out->original_at = wire_get_int(batch);
    uint64_t marks = wire_get(batch);
    out->original_is_absent = marks & 1;
    out->as_served = marks & 2;
    out->is_damaged = marks & 4;
    out->is_preview = marks & 8;
    out->is_piled = marks & 16;
    out->is_withdrawn = marks & 32;
    out->is_too_large = marks & 64;
    return !batch->bad && fetch_record_decode(record, &out->record);
}
