#include "storage/bodies.h"

#include "base/wire.h"

/* Eight pages, less LMDB's header. The last piece is written anew by each commit, so it is small. */
#define PIECE_BYTES (32 * KIB - 16)
/* One coding on top of another can be larger than what it holds. */
#define STAGE_SLACK MIB

bool body_record_decode(span bytes, body_record *out)
{
    wire in = {bytes, false};
    out->offset = (uint64_t)wire_get_int(&in);
    out->length = (uint64_t)wire_get_int(&in);
    span_store(wire_get_span(&in), out->codings, sizeof out->codings);
    out->as_served = wire_get(&in);
    out->first_page = wire_get(&in);
    out->uses = wire_more(&in) ? wire_get(&in) : 0;
    return !in.bad;
}

bool body_record_get(txn *t, const sha256 *digest, body_record *out)
{
    span bytes;
    return txn_get(t, TABLE_BODIES, sha256_span(digest), &bytes) && body_record_decode(bytes, out);
}

void body_record_put(txn *t, const sha256 *digest, const body_record *r)
{
    buf out = {0};
    wire_put(&out, r->offset);
    wire_put(&out, r->length);
    wire_put_span(&out, span_of(r->codings));
    wire_put(&out, r->as_served);
    wire_put(&out, r->first_page);
    wire_put(&out, r->uses);
    txn_put(t, TABLE_BODIES, sha256_span(digest), buf_span(&out));
    buf_free(&out);
}

static void free_in_piece(txn *t, uint64_t piece, uint64_t bytes)
{
    span before;
    char count[2];
    bytes += txn_get_numbered(t, TABLE_FREED, piece, &before) ? wire_fixed_at(before, 0, sizeof count) : 0;
    wire_set_fixed(count, bytes, sizeof count);
    if (bytes < PIECE_BYTES) {
        txn_put_numbered(t, TABLE_FREED, piece, (span){count, sizeof count});
    } else {
        txn_delete_numbered(t, TABLE_FREED, piece);
        txn_delete_numbered(t, TABLE_PACKS, piece);
    }
}

void body_release(txn *t, const sha256 *digest)
{
    body_record r;
    if (!body_record_get(t, digest, &r) || !r.uses)
        return;
    if (--r.uses) {
        body_record_put(t, digest, &r);
        return;
    }
    txn_delete(t, TABLE_BODIES, sha256_span(digest));
    for (uint64_t at = r.offset, end = r.offset + r.length, len; at < end; at += len) {
        len = MIN(end - at, PIECE_BYTES - at % PIECE_BYTES);
        free_in_piece(t, at / PIECE_BYTES, len);
    }
}

void pack_open(pack_writer *w, txn *t)
{
    *w = (pack_writer){.piece = txn_last_number(t, TABLE_PACKS)};
    span tail;
    txn_get_numbered(t, TABLE_PACKS, w->piece, &tail);
    if (tail.len < PIECE_BYTES)
        buf_add(&w->tail, tail);
    else
        w->piece++;
}

uint64_t pack_append(pack_writer *w, txn *t, span bytes)
{
    uint64_t offset = w->piece * PIECE_BYTES + w->tail.len;
    while (bytes.len) {
        span part = span_first(bytes, PIECE_BYTES - w->tail.len);
        buf_add(&w->tail, part);
        bytes = span_after(bytes, part.len);
        w->dirty = true;
        if (w->tail.len == PIECE_BYTES) {
            pack_flush(w, t);
            w->piece++;
            w->tail.len = 0;
        }
    }
    return offset;
}

void pack_flush(pack_writer *w, txn *t)
{
    if (w->dirty)
        txn_put_numbered(t, TABLE_PACKS, w->piece, buf_span(&w->tail));
    w->dirty = false;
}

void pack_close(pack_writer *w)
{
    buf_free(&w->tail);
}

bool body_read_stored(txn *t, const body_record *r, buf *out)
{
    for (uint64_t at = r->offset, end = r->offset + r->length; at < end;) {
        span piece;
        txn_get_numbered(t, TABLE_PACKS, at / PIECE_BYTES, &piece);
        piece = span_first(span_after(piece, at % PIECE_BYTES), end - at);
        if (!piece.len)
            return false;
        buf_add(out, piece);
        at += piece.len;
    }
    return true;
}

bool body_unpack(coder *c, span stored, const char *codings, body_ref body, buf *out)
{
    if (coder_decode(c, span_of(codings), stored, 2 * body.size + STAGE_SLACK, out) != DECODED)
        return false;
    sha256 found = sha256_of(buf_span(out));
    return sha256_equal(&found, &body.sha256);
}

bool body_load(txn *t, coder *c, body_ref body, buf *out)
{
    body_record record;
    buf stored = {0};
    bool ok = body_record_get(t, &body.sha256, &record) && body_read_stored(t, &record, &stored) &&
              body_unpack(c, buf_span(&stored), record.codings, body, out);
    buf_free(&stored);
    return ok;
}
