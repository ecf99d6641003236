/* storage/bodies.h: each distinct body, once, compressed on its own.
 *
 * LMDB rounds a large value up to whole pages, so bodies are not values. They follow each other in
 * one stream, which is cut into pieces that fill their pages exactly. */
#pragma once

#include "base/coding_stream.h"
#include "base/digest.h"
#include "storage/txn.h"

/* No command holds a larger body unless it needs its text. */
#define LARGEST_HELD_BODY (16 * MIB)

typedef struct {
    sha256 sha256;
    uint64_t size; /* Both are of the decoded body. */
} body_ref;

typedef struct {
    uint64_t offset, length; /* In the stream. */
    char codings[32];        /* Of the stored bytes, as in Content-Encoding. */
    bool as_served;          /* Otherwise we did the compressing. */
    uint64_t first_page;     /* The first fetch that gave it as a page, or 0. */
    uint64_t uses;           /* The fetches that keep it, or 0 where format 1 did not count them. */
} body_record;

bool body_record_decode(span bytes, body_record *out);
bool body_record_get(txn *t, const sha256 *digest, body_record *out);
void body_record_put(txn *t, const sha256 *digest, const body_record *r);

/* One fetch no longer keeps it. After the last it goes, and so do the pieces that hold nothing else. */
void body_release(txn *t, const sha256 *digest);

/* The end of the stream. It belongs to the writer, and must be flushed before a commit or a read. */
typedef struct {
    uint64_t piece;
    buf tail;
    bool dirty;
    uint64_t reserved; /* The offset of the run that is set aside. */
} pack_writer;

void pack_open(pack_writer *w, txn *t);
uint64_t pack_append(pack_writer *w, txn *t, span bytes); /* Gives the offset. */
void pack_flush(pack_writer *w, txn *t);
void pack_close(pack_writer *w);

#define RESERVATION "reservation" /* Its row in TABLE_META. */

/* Sets a run of pieces aside for one body, which may then be written over many commits. The next reservation,
 * or the next pack_open, deletes a run that was never claimed. */
void pack_reserve(pack_writer *w, txn *t, uint64_t length);
/* Writes about `most` of the bytes, which belong `at` that far into the run. Gives how many. */
size_t pack_fill(const pack_writer *w, txn *t, uint64_t at, span bytes, size_t most);
uint64_t pack_claim(const pack_writer *w, txn *t); /* Gives the offset. */

/* Appends the stored bytes. False if some are missing. */
bool body_read_stored(txn *t, const body_record *r, buf *out);
/* The same for up to `most` of them, after the first `skipped`. */
bool body_read_slice(txn *t, const body_record *r, uint64_t skipped, size_t most, buf *out);
/* Decodes stored bytes into *out, which it replaces. False unless they match the checksum. */
bool body_unpack(coder *c, span stored, const char *codings, body_ref body, buf *out);
/* All of the above in one. */
bool body_load(txn *t, coder *c, body_ref body, buf *out);
/* The same without holding it. */
bool body_is_sound(txn *t, coder *c, body_ref body);

/* Decodes stored bytes that come in pieces. */
typedef struct unpacker unpacker;

unpacker *unpacker_new(span codings, body_ref body, byte_sink to); /* The sink's `take` may be NULL. */
bool unpacker_add(unpacker *u, span stored);
bool unpacker_end(unpacker *u); /* Frees it. False unless all matched the checksum. */
