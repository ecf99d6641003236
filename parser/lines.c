#include "parser/lines.h"

#include "base/charset.h"

#include <errno.h>
#include <zlib.h>

#define CHUNK_BYTES (256 * KIB)
#define MOST_LINE_BYTES (4 * MIB)

struct lines {
    gzFile file; /* zlib passes on a file that is not gzipped as it is. */
    const charset *wide;
    bool started, ended;
    buf raw, text;
    span rest;
    error problem;
};

lines *lines_open(int fd)
{
    lines *l = mem_zeroed(sizeof *l);
    l->file = mem_checked(gzdopen(fd, "rb"));
    return l;
}

bool lines_close(lines *l, error *err)
{
    bool ok = !l->problem.text[0];
    if (!ok)
        *err = l->problem;
    gzclose(l->file);
    buf_free(&l->raw);
    buf_free(&l->text);
    free(l);
    return ok;
}

static void read_chunk(lines *l)
{
    int got = gzread(l->file, buf_room(&l->raw, CHUNK_BYTES), CHUNK_BYTES), code;
    l->raw.len += (size_t)MAX(got, 0);
    l->ended = got < (int)CHUNK_BYTES;
    gzerror(l->file, &code);
    if (code != Z_OK)
        error_set(&l->problem, "%s", code == Z_ERRNO ? strerror(errno) : "its gzip is broken or cut short");
    else if (l->raw.len > MOST_LINE_BYTES)
        error_set(&l->problem, "it has a line of more than 4 MiB");
    if (!l->started) {
        span start = buf_span(&l->raw);
        const charset *marked = charset_take_bom(&start);
        l->wide = marked == CHARSET_UTF8 ? NULL : marked;
        memmove(l->raw.ptr, start.ptr, start.len);
        l->raw.len = start.len;
    }
    l->started = true;
}

/* How many of the raw bytes make whole lines. A CR at the very end may be half of a CRLF. */
static size_t whole_lines(const lines *l)
{
    size_t unit = l->wide ? 2 : 1, low = l->wide == CHARSET_UTF16BE, all = l->raw.len / unit * unit;
    for (size_t end = all; end; end -= unit) {
        const char *last = l->raw.ptr + end - unit;
        if ((last[low] == '\n' || (last[low] == '\r' && end < all)) && (unit == 1 || !last[1 - low]))
            return end;
    }
    return 0;
}

static void refill(lines *l)
{
    while (!l->rest.len && !l->ended && !l->problem.text[0]) {
        read_chunk(l);
        size_t len = l->ended && !l->problem.text[0] ? l->raw.len : whole_lines(l);
        l->text.len = 0;
        if (l->wide)
            charset_decode(l->wide, (span){l->raw.ptr, len}, &l->text);
        else
            buf_add(&l->text, (span){l->raw.ptr, len});
        memmove(l->raw.ptr, l->raw.ptr + len, l->raw.len - len);
        l->raw.len -= len;
        l->rest = buf_span(&l->text);
    }
}

span lines_preview(lines *l)
{
    refill(l);
    return l->rest;
}

bool lines_next(lines *l, span *line)
{
    refill(l);
    if (!l->rest.len)
        return false;
    *line = span_line(&l->rest);
    return true;
}
