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

static void drop_unclaimed_run(txn *t)
{
    wire in = {0};
    if (!txn_get(t, TABLE_META, SPAN(RESERVATION), &in.rest))
        return;
    uint64_t first = wire_get(&in), end = wire_get(&in);
    for (scan rows = scan_after_number(TABLE_PACKS, first - 1);
         scan_next(t, &rows) && wire_fixed_at(scan_key(&rows), 0, 8) < end;)
        txn_delete(t, TABLE_PACKS, scan_key(&rows));
    txn_delete(t, TABLE_META, SPAN(RESERVATION));
}

void pack_open(pack_writer *w, txn *t)
{
    drop_unclaimed_run(t);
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

/* A run begins with a piece of its own, so what is left of the stream's last is filled and freed. */
void pack_reserve(pack_writer *w, txn *t, uint64_t length)
{
    drop_unclaimed_run(t);
    size_t gap = w->tail.len ? PIECE_BYTES - w->tail.len : 0;
    buf row = {0};
    buf_add_zeros(&row, gap);
    pack_append(w, t, buf_span(&row));
    if (gap)
        free_in_piece(t, w->piece - 1, gap);
    w->reserved = w->piece * PIECE_BYTES;
    row.len = 0;
    wire_put(&row, w->piece);
    wire_put(&row, w->piece += (length + PIECE_BYTES - 1) / PIECE_BYTES);
    txn_put(t, TABLE_META, SPAN(RESERVATION), buf_span(&row));
    buf_free(&row);
}

size_t pack_fill(const pack_writer *w, txn *t, uint64_t at, span bytes, size_t most)
{
    size_t done = 0;
    for (span piece; done < most && (piece = span_first(span_after(bytes, done), PIECE_BYTES)).len;
         done += piece.len)
        txn_put_numbered(t, TABLE_PACKS, (w->reserved + at + done) / PIECE_BYTES, piece);
    return done;
}

uint64_t pack_claim(const pack_writer *w, txn *t)
{
    txn_delete(t, TABLE_META, SPAN(RESERVATION));
    return w->reserved;
}

void pack_close(pack_writer *w)
{
    buf_free(&w->tail);
}

bool body_read_stored(txn *t, const body_record *r, buf *out)
{
    return body_read_slice(t, r, 0, r->length, out);
}

bool body_read_slice(txn *t, const body_record *r, uint64_t skipped, size_t most, buf *out)
{
    for (uint64_t at = r->offset + skipped, end = r->offset + MIN(r->length, skipped + most); at < end;) {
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

struct unpacker {
    body_ref body;
    byte_sink to;
    coding_stream *decoder;
    sha256_stream *digest;
    uint64_t size;
};

static bool take_decoded(void *context, span bytes)
{
    unpacker *u = context;
    sha256_add(u->digest, bytes);
    return (u->size += bytes.len) <= u->body.size && (!u->to.take || u->to.take(u->to.context, bytes));
}

unpacker *unpacker_new(span codings, body_ref body, byte_sink to)
{
    unpacker *u = mem_zeroed(sizeof *u);
    *u = (unpacker){body, to, decoding_stream(codings, (byte_sink){take_decoded, u}), sha256_begin()};
    return u;
}

bool unpacker_add(unpacker *u, span stored)
{
    return stream_add(u->decoder, stored);
}

bool unpacker_end(unpacker *u)
{
    bool ok = stream_end(u->decoder);
    sha256 found = sha256_so_far(u->digest);
    ok = ok && sha256_equal(&found, &u->body.sha256);
    sha256_free(u->digest);
    free(u);
    return ok;
}

static bool large_body_is_sound(txn *t, body_ref body, buf *room)
{
    body_record record = {0};
    bool ok = body_record_get(t, &body.sha256, &record);
    unpacker *u = unpacker_new(span_of(record.codings), body, (byte_sink){0});
    for (uint64_t at = 0; ok && at < record.length; at += room->len) {
        room->len = 0;
        ok = body_read_slice(t, &record, at, 8 * PIECE_BYTES, room) && unpacker_add(u, buf_span(room));
    }
    return unpacker_end(u) && ok;
}

bool body_is_sound(txn *t, coder *c, body_ref body)
{
    buf room = {0};
    bool is =
        body.size > LARGEST_HELD_BODY ? large_body_is_sound(t, body, &room) : body_load(t, c, body, &room);
    buf_free(&room);
    return is;
}
