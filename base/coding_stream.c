#include "base/coding_stream.h"

#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>

#define ROOM_BYTES (128 * KIB)
#define GZIP_FRAMING (16 + MAX_WBITS)

/* Each step takes from *in, fills the room, and gives how much of that; or sets `is_broken`. */
typedef size_t step(coding_stream *s, span *in);

struct coding_stream {
    step *step; /* NULL passes the bytes on. */
    byte_sink out;
    coding_stream *next; /* That `out` feeds, if it is ours. */
    z_stream zlib;
    int (*end_zlib)(z_streamp);
    BrotliDecoderState *brotli;
    ZSTD_DCtx *zstd_in;
    ZSTD_CCtx *zstd_out;
    bool is_whole, is_broken, is_ending, has_trailer;
    unsigned char room[ROOM_BYTES];
};

static coding_stream *stream_new(step *how, byte_sink out)
{
    coding_stream *s = mem_zeroed(sizeof *s);
    s->step = how;
    s->out = out;
    s->is_whole = true; /* An empty body is empty in any coding. */
    return s;
}

static size_t run_zlib(coding_stream *s, span *in, int (*call)(z_streamp, int), int flush)
{
    uInt offered = s->zlib.avail_in = (uInt)MIN(in->len, MIB);
    s->zlib.next_in = (Bytef *)in->ptr;
    s->zlib.next_out = s->room;
    s->zlib.avail_out = ROOM_BYTES;
    int result = call(&s->zlib, flush);
    *in = span_after(*in, offered - s->zlib.avail_in);
    s->is_whole = result == Z_STREAM_END;
    s->is_broken = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR;
    return ROOM_BYTES - s->zlib.avail_out;
}

/* Members may follow each other. Other bytes after the last are ignored, as browsers do. */
static size_t inflate_some(coding_stream *s, span *in, int framing)
{
    if (!s->end_zlib) {
        if (inflateInit2(&s->zlib, framing) != Z_OK)
            mem_exhausted();
        s->end_zlib = inflateEnd;
    } else if (s->is_whole) {
        s->has_trailer |= in->len && (framing != GZIP_FRAMING || in->ptr[0] != '\x1f');
        in->len = s->has_trailer ? 0 : in->len;
        if (!in->len)
            return 0;
        inflateReset(&s->zlib);
    }
    return run_zlib(s, in, inflate, Z_NO_FLUSH);
}

static size_t decode_gzip(coding_stream *s, span *in)
{
    return inflate_some(s, in, GZIP_FRAMING);
}

/* Many servers leave zlib's framing out. */
static size_t decode_deflate(coding_stream *s, span *in)
{
    bool is_framed = in->len >= 2 && (in->ptr[0] & 15) == Z_DEFLATED &&
                     ((uint8_t)in->ptr[0] << 8 | (uint8_t)in->ptr[1]) % 31 == 0;
    return inflate_some(s, in, is_framed ? MAX_WBITS : -MAX_WBITS);
}

static size_t decode_brotli(coding_stream *s, span *in)
{
    size_t left = ROOM_BYTES;
    s->brotli = s->brotli ? s->brotli : mem_checked(BrotliDecoderCreateInstance(NULL, NULL, NULL));
    const uint8_t *from = (const uint8_t *)in->ptr;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(s->brotli, &in->len, &from, &left, &(uint8_t *){s->room}, NULL);
    s->is_whole = result == BROTLI_DECODER_RESULT_SUCCESS;
    s->is_broken = result == BROTLI_DECODER_RESULT_ERROR;
    *in = (span){(const char *)from, s->is_whole ? 0 : in->len};
    return ROOM_BYTES - left;
}

static size_t run_zstd(coding_stream *s, span *in)
{
    ZSTD_inBuffer from = {in->ptr, in->len, 0};
    ZSTD_outBuffer to = {s->room, ROOM_BYTES, 0};
    size_t unfinished = s->zstd_in ? ZSTD_decompressStream(s->zstd_in, &to, &from)
                                   : ZSTD_compressStream2(s->zstd_out, &to, &from,
                                                          s->is_ending ? ZSTD_e_end : ZSTD_e_continue);
    *in = span_after(*in, from.pos);
    s->is_whole = from.pos || to.pos ? !unfinished : s->is_whole;
    s->is_broken = ZSTD_isError(unfinished);
    return to.pos;
}

static size_t encode_gzip(coding_stream *s, span *in)
{
    return run_zlib(s, in, deflate, s->is_ending ? Z_FINISH : Z_NO_FLUSH);
}

coding_stream *decoding_stream(span codings, byte_sink out)
{
    static step *const steps[] = {[CODING_GZIP] = decode_gzip,
                                  [CODING_DEFLATE] = decode_deflate,
                                  [CODING_BROTLI] = decode_brotli,
                                  [CODING_ZSTD] = run_zstd};
    coding_stream *first = stream_new(NULL, out);
    for (coding kind, count = 0; !first->is_broken && (kind = coding_next(&codings));) {
        coding_stream *next = first;
        first = stream_new(steps[kind], (byte_sink){stream_add, next});
        first->next = next;
        first->is_broken = ++count > MOST_CODINGS;
        if (kind == CODING_ZSTD)
            ZSTD_DCtx_setParameter(first->zstd_in = mem_checked(ZSTD_createDCtx()), ZSTD_d_windowLogMax,
                                   ZSTD_MOST_WINDOW_LOG);
    }
    return first;
}

coding_stream *zstd_stream(byte_sink out)
{
    coding_stream *s = stream_new(run_zstd, out);
    ZSTD_CCtx_setParameter(s->zstd_out = mem_checked(ZSTD_createCCtx()), ZSTD_c_compressionLevel, 1);
    return s;
}

coding_stream *gzip_stream(bool compresses, byte_sink out)
{
    coding_stream *s = stream_new(encode_gzip, out);
    if (deflateInit2(&s->zlib, compresses, Z_DEFLATED, GZIP_FRAMING, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        mem_exhausted();
    s->end_zlib = deflateEnd;
    return s;
}

static void pump(coding_stream *s, span bytes)
{
    for (bool goes_on = true; goes_on && !s->is_broken;) {
        size_t made = s->step(s, &bytes);
        s->is_broken |= made && !s->out.take(s->out.context, (span){(const char *)s->room, made});
        goes_on = s->is_ending ? !s->is_whole : bytes.len || (made == ROOM_BYTES && !s->is_whole);
    }
}

bool stream_add(void *stream, span bytes)
{
    coding_stream *s = stream;
    if (bytes.len && s->step)
        pump(s, bytes);
    else if (bytes.len && !s->is_broken)
        s->is_broken = !s->out.take(s->out.context, bytes);
    return !s->is_broken;
}

bool stream_end(coding_stream *s)
{
    bool ok = true;
    for (coding_stream *next; s; s = next) {
        if ((s->is_ending = s->zstd_out || s->step == encode_gzip))
            pump(s, SPAN(""));
        ok &= s->is_whole && !s->is_broken;
        if (s->end_zlib)
            s->end_zlib(&s->zlib);
        if (s->brotli)
            BrotliDecoderDestroyInstance(s->brotli);
        ZSTD_freeDCtx(s->zstd_in);
        ZSTD_freeCCtx(s->zstd_out);
        next = s->next;
        free(s);
    }
    return ok;
}
