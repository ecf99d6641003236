/* base/coding_stream.h: HTTP's content codings, for bytes that are too many to hold. */
#pragma once

#include "base/coding.h"

/* A sink that gives false stops whatever feeds it. */
typedef struct {
    bool (*take)(void *context, span bytes);
    void *context;
} byte_sink;

typedef struct coding_stream coding_stream;

/* Undoes the codings, as coder_decode does. */
coding_stream *decoding_stream(span codings, byte_sink out);
coding_stream *zstd_stream(byte_sink out);
coding_stream *gzip_stream(bool compresses, byte_sink out);

/* Its first argument is a stream, so that it can be a sink's `take`. False once anything has gone wrong. */
bool stream_add(void *stream, span bytes);
/* Frees it. Gives whether all was well, and the input ended where it should. */
bool stream_end(coding_stream *s);
