#include "base/coding_stream.h"
#include "tests/support/support.h"

static bool collect(void *to, span bytes)
{
    buf_add(to, bytes);
    return true;
}

static bool pass_in_pieces(coding_stream *s, span bytes)
{
    while (bytes.len) {
        span piece = span_first(bytes, 1 + chance(chance(2) ? 9 : 300000));
        stream_add(s, piece);
        bytes = span_after(bytes, piece.len);
    }
    return stream_end(s);
}

START_TEST(streams_agree_with_whole_buffers_however_they_are_cut)
{
    coder *c = coder_new();
    for (int round = 0; round < 60; round++) {
        buf plain = {0}, inner = {0}, outer = {0}, back = {0};
        for (size_t len = round % 3 ? chance(600000) : chance(5) * 128 * KIB; plain.len <= len;)
            buf_add_char(&plain, (char)(round % 2 ? chance(256) : 'a'));
        plain.len -= plain.len > 1;
        ck_assert(pass_in_pieces(gzip_stream(round % 4, (byte_sink){collect, &inner}), buf_span(&plain)));
        coder_gzip(c, SPAN("more"), &inner);
        buf_add_text(&plain, "more");
        ck_assert(pass_in_pieces(zstd_stream((byte_sink){collect, &outer}), buf_span(&inner)));
        ck_assert_int_eq(coder_decode(c, SPAN("gzip, zstd"), buf_span(&outer), MIB, &back), DECODED);
        ck_assert(span_equal(buf_span(&back), buf_span(&plain)));
        back.len = 0;
        ck_assert(pass_in_pieces(decoding_stream(SPAN("gzip, none, zstd"), (byte_sink){collect, &back}),
                                 buf_span(&outer)));
        ck_assert(span_equal(buf_span(&back), buf_span(&plain)));
        ck_assert(!pass_in_pieces(decoding_stream(SPAN("zstd"), (byte_sink){collect, &back}),
                                  span_first(buf_span(&outer), outer.len - 1)));
        ck_assert(!pass_in_pieces(decoding_stream(SPAN("gzip"), (byte_sink){collect, &back}),
                                  span_first(buf_span(&inner), inner.len - 1)));
        buf *all[] = {&plain, &inner, &outer, &back};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            buf_free(all[i]);
    }
    coder_free(c);
}
END_TEST

START_TEST(brotli_and_both_kinds_of_deflate_are_read)
{
    const struct {
        const char *coding;
        span bytes;
    } rows[] = {{"br", SPAN("\x0b\x01\x80\x61\x62\x63\x03")},
                {"deflate", SPAN("\x78\x9c\x4b\x4c\x4a\x06\x00\x02\x4d\x01\x27")},
                {"deflate", SPAN("\x4b\x4c\x4a\x06\x00")}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        buf back = {0};
        coding_stream *s = decoding_stream(span_of(rows[i].coding), (byte_sink){collect, &back});
        stream_add(s, rows[i].bytes);
        ck_assert(stream_end(s));
        assert_buf(back, "abc");
        buf_free(&back);
    }
}
END_TEST

TESTS(streams_agree_with_whole_buffers_however_they_are_cut, brotli_and_both_kinds_of_deflate_are_read)
