#include "base/coding.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <zstd.h>

#define ZSTD_LEVEL 1
#define ZSTD_LEAST_MATCH 7
#define ZSTD_LEAST_HASH_LOG 10
#define ZSTD_MOST_HASH_LOG 14
#define ZSTD_BYTES_A_HASH 24
#define GZIP_LEVEL 1

struct coder {
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    ZSTD_DCtx *zstd_in;
    ZSTD_CCtx *zstd_out;
    buf stage;
};

typedef decode_result decoder(coder *c, span in, size_t limit, buf *out);
typedef enum libdeflate_result inflate_call(struct libdeflate_decompressor *, const void *, size_t, void *,
                                            size_t, size_t *, size_t *);

coder *coder_new(void)
{
    return mem_zeroed(sizeof(coder));
}

void coder_free(coder *c)
{
    if (!c)
        return;
    libdeflate_free_decompressor(c->inflater);
    libdeflate_free_compressor(c->deflater);
    ZSTD_freeDCtx(c->zstd_in);
    ZSTD_freeCCtx(c->zstd_out);
    buf_free(&c->stage);
    free(c);
}

bool is_gzip(span bytes)
{
    return span_starts(bytes, SPAN("\x1f\x8b"));
}

/* libdeflate starts over when it lacks room, so the room is generous: untouched memory is free. */
static decode_result inflate_one(coder *c, inflate_call *call, span *in, size_t limit, buf *out)
{
    if (!c->inflater)
        c->inflater = mem_checked(libdeflate_alloc_decompressor());
    size_t most = limit - out->len;
    for (size_t room = MIN(most, MAX(in->len * 16, 256 * KIB));; room = MIN(most, room * 4)) {
        size_t used, made;
        enum libdeflate_result result =
            call(c->inflater, in->ptr, in->len, buf_room(out, room), room, &used, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            out->len += made;
            *in = span_after(*in, used);
            return DECODED;
        }
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
            return DECODE_BROKEN;
        if (room == most)
            return DECODE_TOO_LARGE;
    }
}

/* Members may follow each other. Other bytes after the last are ignored, as browsers do. */
static decode_result decode_gzip(coder *c, span in, size_t limit, buf *out)
{
    decode_result result;
    do
        result = inflate_one(c, libdeflate_gzip_decompress_ex, &in, limit, out);
    while (result == DECODED && is_gzip(in));
    return result;
}

/* "deflate" means zlib's framing, but many servers leave the framing out. */
static decode_result decode_deflate(coder *c, span in, size_t limit, buf *out)
{
    decode_result result = inflate_one(c, libdeflate_zlib_decompress_ex, &in, limit, out);
    return result == DECODE_BROKEN ? inflate_one(c, libdeflate_deflate_decompress_ex, &in, limit, out)
                                   : result;
}

/* One byte past the limit, so that a stream that fills it exactly can be told from a longer one. */
static size_t next_room(const buf *out, size_t limit)
{
    return MIN(MAX(out->len, 256 * KIB), limit + 1 - out->len);
}

static decode_result decode_brotli(coder *c, span in, size_t limit, buf *out)
{
    (void)c;
    BrotliDecoderState *state = mem_checked(BrotliDecoderCreateInstance(NULL, NULL, NULL));
    const uint8_t *from = (const uint8_t *)in.ptr;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    while (result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT && out->len <= limit) {
        size_t room = next_room(out, limit), left = room;
        uint8_t *to = (uint8_t *)buf_room(out, room);
        result = BrotliDecoderDecompressStream(state, &in.len, &from, &left, &to, NULL);
        out->len += room - left;
    }
    BrotliDecoderDestroyInstance(state);
    if (out->len > limit)
        return DECODE_TOO_LARGE;
    return result == BROTLI_DECODER_RESULT_SUCCESS ? DECODED : DECODE_BROKEN;
}

static decode_result decode_zstd(coder *c, span in, size_t limit, buf *out)
{
    if (!c->zstd_in) {
        c->zstd_in = mem_checked(ZSTD_createDCtx());
        ZSTD_DCtx_setParameter(c->zstd_in, ZSTD_d_windowLogMax, ZSTD_MOST_WINDOW_LOG);
    }
    ZSTD_DCtx_reset(c->zstd_in, ZSTD_reset_session_only);
    ZSTD_inBuffer from = {in.ptr, in.len, 0};
    for (;;) {
        size_t room = next_room(out, limit);
        ZSTD_outBuffer to = {buf_room(out, room), room, 0};
        size_t unfinished = ZSTD_decompressStream(c->zstd_in, &to, &from);
        out->len += to.pos;
        if (ZSTD_isError(unfinished))
            return DECODE_BROKEN;
        if (out->len > limit)
            return DECODE_TOO_LARGE;
        if (from.pos == from.size && (!unfinished || to.pos < room))
            return unfinished ? DECODE_BROKEN : DECODED;
    }
}

coding coding_next(span *codings)
{
    static const char *const names[] = {[CODING_GZIP] = "gzip x-gzip",
                                        [CODING_DEFLATE] = "deflate",
                                        [CODING_BROTLI] = "br",
                                        [CODING_ZSTD] = "zstd"};
    for (span name; (name = span_word(codings)).len;)
        for (coding kind = CODING_GZIP; kind <= CODING_ZSTD; kind++)
            if (span_among(name, names[kind]))
                return kind;
    return CODING_NONE;
}

bool coding_applies(span codings)
{
    return coding_next(&codings);
}

decode_result coder_decode(coder *c, span codings, span in, size_t limit, buf *out)
{
    static decoder *const decoders[] = {[CODING_GZIP] = decode_gzip,
                                        [CODING_DEFLATE] = decode_deflate,
                                        [CODING_BROTLI] = decode_brotli,
                                        [CODING_ZSTD] = decode_zstd};
    decoder *stages[MOST_CODINGS];
    size_t count = 0;
    /* An empty body is empty in any coding. */
    for (coding kind; in.len && (kind = coding_next(&codings));) {
        if (count == MOST_CODINGS)
            return DECODE_BROKEN;
        stages[count++] = decoders[kind];
    }
    out->len = 0;
    if (!count && in.len > limit)
        return DECODE_TOO_LARGE;
    if (!count)
        buf_add(out, in);
    decode_result result = DECODED;
    while (count-- && (result = stages[count](c, in, limit, out)) == DECODED && count) {
        buf_swap(out, &c->stage);
        in = buf_span(&c->stage);
        out->len = 0;
    }
    buf_reset(&c->stage);
    return result;
}

/* Clearing a table and missing the cache in it cost more than the matches that a larger one finds. */
static int hash_log_for(size_t bytes)
{
    int log = ZSTD_LEAST_HASH_LOG;
    while (log < ZSTD_MOST_HASH_LOG && bytes >> log >= ZSTD_BYTES_A_HASH)
        log++;
    return log;
}

void coder_zstd(coder *c, span in, buf *out)
{
    if (!c->zstd_out) {
        c->zstd_out = mem_checked(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(c->zstd_out, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(c->zstd_out, ZSTD_c_minMatch, ZSTD_LEAST_MATCH);
    }
    ZSTD_CCtx_setParameter(c->zstd_out, ZSTD_c_hashLog, hash_log_for(in.len));
    size_t room = ZSTD_compressBound(in.len);
    size_t made = ZSTD_compress2(c->zstd_out, buf_room(out, room), room, in.ptr, in.len);
    if (ZSTD_isError(made))
        mem_exhausted();
    out->len += made;
}

void coder_gzip(coder *c, span in, buf *out)
{
    if (!c->deflater)
        c->deflater = mem_checked(libdeflate_alloc_compressor(GZIP_LEVEL));
    size_t room = libdeflate_gzip_compress_bound(c->deflater, in.len);
    out->len += libdeflate_gzip_compress(c->deflater, in.ptr, in.len, buf_room(out, room), room);
}
