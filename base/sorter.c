#include "base/sorter.h"

#include "base/file.h"
#include "base/wire.h"

#include <errno.h>
#include <unistd.h>

#define WRITE_BYTES (256 * KIB)
#define LENGTH_BYTES 4

typedef struct {
    uint64_t head[2]; /* Its first bytes, so that most comparisons read no record. */
    uint32_t offset, len;
} item;

/* A sorted stretch of the file. */
typedef struct {
    off_t at, end;
    buf window;
    span rest, record;
} run;

struct sorter {
    size_t memory;
    char *folder;
    buf bytes, items;
    int fd, cause;
    off_t file_size;
    buf runs, order; /* The latter holds indexes of runs, the one with the least record last. */
    bool is_reading;
    size_t next;
};

sorter *sorter_new(size_t memory, const char *folder)
{
    sorter *s = mem_zeroed(sizeof *s);
    *s = (sorter){.memory = MIN(memory, 1024 * MIB), .folder = span_copy(span_of(folder)), .fd = -1};
    return s;
}

bool sorter_check(const sorter *s, error *err)
{
    return !s->cause || FAIL(err, "cannot use a temporary file in %s: %s", s->folder, strerror(s->cause));
}

void sorter_free(sorter *s)
{
    if (!s)
        return;
    if (s->fd >= 0)
        close(s->fd);
    BUF_EACH (s->runs, run, r)
        buf_free(&r->window);
    buf *owned[] = {&s->bytes, &s->items, &s->runs, &s->order};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        buf_free(owned[i]);
    free(s->folder);
    free(s);
}

static span record_of(const sorter *s, const item *i)
{
    return (span){buf_span(&s->bytes).ptr + i->offset, i->len};
}

static int compare_items(const void *left, const void *right, void *context)
{
    const item *a = left, *b = right;
    for (int i = 0; i < 2; i++)
        if (a->head[i] != b->head[i])
            return a->head[i] < b->head[i] ? -1 : 1;
    return span_compare(record_of(context, a), record_of(context, b));
}

static void sort_items(sorter *s)
{
    if (s->items.len)
        qsort_r(s->items.ptr, BUF_COUNT(s->items, item), sizeof(item), compare_items, s);
}

static void write_out(sorter *s, buf *bytes)
{
    if (!s->cause && !file_write(s->fd, buf_span(bytes)))
        s->cause = errno;
    s->file_size += (off_t)bytes->len;
    bytes->len = 0;
}

static void spill(sorter *s)
{
    if (s->fd < 0 && !s->cause && (s->fd = file_temporary(s->folder)) < 0)
        s->cause = errno;
    sort_items(s);
    run r = {.at = s->file_size};
    buf out = {0};
    BUF_EACH (s->items, const item, i) {
        wire_put_fixed(&out, i->len, LENGTH_BYTES);
        buf_add(&out, record_of(s, i));
        if (out.len >= WRITE_BYTES)
            write_out(s, &out);
    }
    write_out(s, &out);
    buf_free(&out);
    r.end = s->file_size;
    BUF_PUSH(&s->runs, r);
    s->bytes.len = s->items.len = 0;
}

void sorter_add(sorter *s, span record)
{
    char head[16] = {0};
    memcpy(head, record.ptr, MIN(record.len, sizeof head));
    item i = {{wire_fixed_at((span){head, 16}, 0, 8), wire_fixed_at((span){head, 16}, 8, 8)},
              (uint32_t)s->bytes.len,
              (uint32_t)record.len};
    buf_add(&s->bytes, record);
    BUF_PUSH(&s->items, i);
    if (s->bytes.len + 2 * s->items.len >= s->memory) /* Sorting takes a second copy of the items. */
        spill(s);
}

static bool have_bytes(sorter *s, run *r, size_t needed)
{
    if (r->rest.len >= needed)
        return true;
    if (r->rest.len)
        memmove(r->window.ptr, r->rest.ptr, r->rest.len);
    r->window.len = r->rest.len;
    size_t share = MIN(s->memory / BUF_COUNT(s->runs, run), WRITE_BYTES),
           wanted = MIN(MAX(needed, share), (size_t)(r->end - r->at));
    ssize_t got = wanted ? pread(s->fd, buf_room(&r->window, wanted), wanted, r->at) : 0;
    if (got != (ssize_t)wanted) {
        s->cause = got < 0 ? errno : EIO;
        return false;
    }
    r->at += got;
    r->window.len += wanted;
    r->rest = buf_span(&r->window);
    return r->rest.len >= needed;
}

/* Reads the run's next record, and puts the run back in order. */
static void advance(sorter *s, uint32_t index)
{
    run *runs = BUF_ITEMS(s->runs, run), *r = &runs[index];
    if (!have_bytes(s, r, LENGTH_BYTES))
        return;
    size_t len = wire_fixed_at(r->rest, 0, LENGTH_BYTES);
    if (!have_bytes(s, r, LENGTH_BYTES + len))
        return;
    r->record = (span){r->rest.ptr + LENGTH_BYTES, len};
    r->rest = span_after(r->rest, LENGTH_BYTES + len);
    size_t count = BUF_COUNT(s->order, uint32_t), low = 0;
    BUF_PUSH(&s->order, index);
    uint32_t *order = BUF_ITEMS(s->order, uint32_t);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (span_compare(runs[order[middle]].record, r->record) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(order + low + 1, order + low, (count - low) * sizeof *order);
    order[low] = index;
}

static void start_reading(sorter *s)
{
    s->is_reading = true;
    if (!s->runs.len) {
        sort_items(s);
        return;
    }
    spill(s);
    buf_free(&s->bytes);
    buf_free(&s->items);
    for (uint32_t i = 0; !s->cause && i < BUF_COUNT(s->runs, run); i++)
        advance(s, i);
}

bool sorter_next(sorter *s, span *record)
{
    if (!s->is_reading)
        start_reading(s);
    else if (s->runs.len && s->next != SIZE_MAX)
        advance(s, (uint32_t)s->next);
    if (!s->runs.len) {
        if (s->next == BUF_COUNT(s->items, item))
            return false;
        *record = record_of(s, BUF_ITEMS(s->items, item) + s->next++);
        return true;
    }
    s->next = SIZE_MAX;
    if (!s->order.len || s->cause)
        return false;
    s->order.len -= sizeof(uint32_t);
    s->next = BUF_ITEMS(s->order, uint32_t)[BUF_COUNT(s->order, uint32_t)];
    *record = BUF_ITEMS(s->runs, run)[s->next].record;
    return true;
}
